"""The roles. Each answers one kind of request with one batch of events."""
