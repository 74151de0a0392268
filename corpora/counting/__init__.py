"""Counts of the labels, rules and words of a corpus."""
