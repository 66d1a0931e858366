"""Power: the chance that `analyze` finds a dependence of a given size."""
