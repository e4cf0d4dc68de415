"""On the path of every Python that a cell starts, so it holds nothing but `sitecustomize`."""
