"""Where roles and cells run: on Ray, or in this process."""
