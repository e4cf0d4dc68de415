"""What a file of results holds, as flat records, and which of a run's steps counts."""
