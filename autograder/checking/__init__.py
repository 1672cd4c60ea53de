"""One check: observe an answer, then judge it against a key."""
