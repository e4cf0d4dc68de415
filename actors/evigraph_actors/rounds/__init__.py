"""What follows the first round: the planner's view of the findings, and its next experiments."""
