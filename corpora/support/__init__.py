"""Plumbing that every package may use: errors, files, locks, progress and devices."""
