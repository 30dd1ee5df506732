"""Randomized reference models of a temporal network (Gauvin et al. 2022)."""
