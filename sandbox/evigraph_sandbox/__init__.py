"""Runs one cell in isolation and returns one record."""
