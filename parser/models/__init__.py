"""The model families, and the networks that they are made of."""
