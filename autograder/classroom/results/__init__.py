"""From the gradebook to feedback, reports and exported grades."""
