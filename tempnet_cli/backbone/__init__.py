"""Null models that score each link, and the corrections that select the backbone."""
