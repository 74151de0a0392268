"""The analyses, one to a file."""
