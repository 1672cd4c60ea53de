"""From a student's files to scores."""
