"""Errors, progress, type aliases and option values. Only `array_types` imports NumPy."""
