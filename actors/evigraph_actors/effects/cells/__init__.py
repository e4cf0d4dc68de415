"""Turns a request for cells into sandboxed work on some nodes, and the work into records."""
