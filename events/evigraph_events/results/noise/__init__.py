"""How far noise could move a quantity, and what can be decided in spite of it."""
