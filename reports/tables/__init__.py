"""Tables: formatted cells, and their text in each format."""
