"""Experiments on a table: split outside the sandbox, fit and predict inside, score outside."""
