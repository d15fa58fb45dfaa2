"""The second assignment: the student builds a kernel SVM, in parts that are checked separately."""
