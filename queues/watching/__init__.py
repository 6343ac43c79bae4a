"""Turning changes in a folder into items."""
