"""Builds the notebooks from their text sources, and the static site and the quizzes.

`python -m svmlab.authoring` rebuilds the notebooks.
"""
