"""A saved notebook: read it, recognise its cells, repair it and update it."""
