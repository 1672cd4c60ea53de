"""A learner's own notebooks."""
