"""Analyses of files that the web page uploads."""
