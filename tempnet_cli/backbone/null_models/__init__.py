"""Temporal null models of link weights."""
