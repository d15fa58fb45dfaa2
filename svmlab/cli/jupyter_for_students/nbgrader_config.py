"""nbgrader's settings for a student on the hub. They are here so that the student's own settings stay unchanged."""

import os

from svmlab.grading.config import configure_student

c = get_config()
configure_student(c, exchange=os.environ["SVMLAB_EXCHANGE"])
c.Exchange.assignment_dir = "exercises"
