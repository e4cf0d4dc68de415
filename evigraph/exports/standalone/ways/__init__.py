"""A module for each way of running a cell. The plan names one as its program's `way`."""
