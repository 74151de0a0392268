"""Each built-in family's settings and inputs, which a study can check without loading torch."""
