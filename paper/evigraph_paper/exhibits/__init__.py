"""Figures and tables: what is chosen, checked against the design, and read from results."""
