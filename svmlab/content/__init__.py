"""The built-in questions: one directory for each assignment, and `exercises/` for the lessons."""
