"""Checking and grading. This package knows notebooks and nbgrader, and nothing of NLP."""

from autograder.checks import check, load_checks

__all__ = ["check", "load_checks"]
