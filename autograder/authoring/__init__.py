"""From a lesson's source to its editions and keys."""
