"""Sorted arrays, Arrow conversion, id encoding and graph routines."""
