"""Versions of the package and of its numbers."""

__version__ = "0.2.0"

# Raise this when the same seed would give other numbers: stored results are keyed on it.
METHOD_VERSION = 2
