"""Utilities that every layer may use: input validation, atomic writes, progress bars and the course's paths."""
