"""The grammar behind `wording`."""
