"""Typed batches as events with integer node ids."""
