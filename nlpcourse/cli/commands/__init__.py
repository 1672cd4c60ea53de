"""The commands' arguments and printed output, by audience."""
