"""Draws figures from plain values. An export copies these modules, so they import no others."""
