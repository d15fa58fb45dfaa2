"""Skips a test whose requirement, such as a browser or the sandbox, is unavailable."""

import os

import pytest


def skip_outside_ci(reason):
    """Skip the current test with `reason`, or fail it in CI, where every requirement must be available."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must run every test, but {reason}")
    pytest.skip(reason)
