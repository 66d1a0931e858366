"""What is said about a lookup: of one value, or of a matrix."""
