"""A course as its students get it: the settings, the built notebooks and the instructor's own questions."""
