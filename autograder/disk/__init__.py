"""Bytes, text and tables on disk, for both packages."""
