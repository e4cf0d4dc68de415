"""The verbs that start, move on, read and check a run folder."""
