"""What else can raise a residual correlation, and how large a dependence is."""
