"""The error that every instructor's command reports in one line."""


class CourseError(ValueError):
    """An input or a state that the instructor must correct. The message names the cause and the remedy."""
