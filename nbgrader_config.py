"""Lets a clone serve as a course folder. `svmlab course DIR` makes a separate one."""

from pathlib import Path

from svmlab.grading.config import configure

c = get_config()
configure(c, Path(__file__).parent)
