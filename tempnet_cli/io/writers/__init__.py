"""Atomic output files."""
