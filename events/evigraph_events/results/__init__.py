"""Results, the expressions over them, and the verdicts that follow."""
