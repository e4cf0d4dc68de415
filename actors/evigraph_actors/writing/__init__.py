"""What the writer and the reviewer are shown, and what the writer may answer."""
