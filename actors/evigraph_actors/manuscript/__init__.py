"""Bindings, rendering, and the checks that the reviewer and the audit share."""
