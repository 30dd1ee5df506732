"""Measures of agreement between backbones, and between true and recovered activity."""
