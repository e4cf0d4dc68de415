"""A run as one page: `report.html`, the live view and the notebook display."""
