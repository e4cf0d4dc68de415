"""From what a user brings (a task file, code, a table, results) to a `Task`."""
