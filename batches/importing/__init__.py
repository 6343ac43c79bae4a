"""A file's way from its arrival to staged items."""
