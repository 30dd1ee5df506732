"""Threads, memory limits, temporary files and out-of-core aggregation."""
