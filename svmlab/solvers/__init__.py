"""The solvers. Read textbook.py first: fit.py reaches the same optimum faster, and exactly."""
