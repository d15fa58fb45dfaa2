"""One module for each of the instructor's commands.

Each function takes a locked course, changes its inputs, commits them, and returns the lines to print.
"""
