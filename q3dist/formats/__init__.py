"""Files, frames and other programs' output as tables of cells."""
