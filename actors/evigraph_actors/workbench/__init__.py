"""Where a model writes files and tries them out. Nothing that it sees here is evidence."""
