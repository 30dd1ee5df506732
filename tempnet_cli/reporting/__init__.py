"""Summaries as text."""
