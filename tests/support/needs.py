"""Skipping tests whose tools a machine may lack."""

import os

import pytest


def needs(available, what):
    """Skip unless `available`. CI installs everything, so there a missing tool is a failure."""
    if available:
        return
    if os.environ.get("PQBOARD_TEST_STRICT"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")
