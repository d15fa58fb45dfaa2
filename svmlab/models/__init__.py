"""Reusable classifiers: Model, which is trained on a user's file and can be saved, and scikit-learn's SoftMarginSVC."""
