"""Deleting or merging dependent items, and the evidence on each repair."""
