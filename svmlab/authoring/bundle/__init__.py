"""Writes a course's bundle. Files are selected by allow-list, so a file that nothing names is never included.

- writing.py takes the steps, and record.py stores what the next bundle must know of this one.
- notebooks.py selects the lessons and exercises, and questions.py the files of questions/ that they need.
- exchange.py tells which assignments the hub's bundle has.
"""
