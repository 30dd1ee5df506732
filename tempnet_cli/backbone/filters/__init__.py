"""Filters on aggregated link weights."""
