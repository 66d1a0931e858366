"""How often the test of pairs or of testlets finds a planted dependence."""
