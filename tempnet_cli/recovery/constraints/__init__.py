"""The support and feasibility of B E = N, E ≥ 0."""
