"""Runs a notebook's cells, in this process or in another."""
