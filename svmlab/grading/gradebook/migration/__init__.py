"""Converts the records of formats 1 and 2 to records/class.json, once."""
