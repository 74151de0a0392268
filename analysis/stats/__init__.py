"""Resampling, shuffling and rank correlation."""
