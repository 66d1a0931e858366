"""A matrix of residual correlations, as other programs print it."""
