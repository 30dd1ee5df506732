"""Whole-process timings beside the peers. Run `make bench`, or `make bench SUITES="backbone scale"`."""
