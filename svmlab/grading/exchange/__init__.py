"""The steps of nbgrader's file exchange that svmlab extends. config.py names them."""
