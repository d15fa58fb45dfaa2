"""Grading on nbgrader's gradebook, through its plug-in points.

Each package imports only from those before it: sandbox/ runs a student's code, and autograder/ scores one submission.
roster/ has the people, lms/ the files of Moodle and Canvas, and uploads/ says whose each upload is. gradebook/ computes
the grades from the stored inputs, and reports/ presents them. workflows/ has a module for each of the instructor's
commands; plugins.py and exchange.py give nbgrader's commands and formgrader's buttons the same behaviour.
"""
