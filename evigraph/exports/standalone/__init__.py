"""The driver of an exported study. It is copied beside the code, and runs there by itself."""
