"""The report of `power`."""
