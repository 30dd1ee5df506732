"""Trios whose three links are active together more often than the calibrated null model expects."""
