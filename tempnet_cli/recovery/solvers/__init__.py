"""Least-squares solvers."""
