"""EviGraph."""
