"""Item and person tables, as other programs save or print them."""
