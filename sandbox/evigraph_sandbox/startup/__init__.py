"""On the path of every Python that a cell starts, so it holds only the watches on a cell."""
