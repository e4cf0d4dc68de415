"""Names, numbers and verdicts in English."""
