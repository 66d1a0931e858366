"""The report of `testlets`."""
