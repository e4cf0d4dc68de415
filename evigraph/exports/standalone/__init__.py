"""What runs the cells of an exported study and sums up their results."""
