"""Belief propagation under a learned prior, with a neural corrector."""
