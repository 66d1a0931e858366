"""The report of `remedies`."""
