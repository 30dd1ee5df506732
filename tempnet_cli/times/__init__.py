"""Exact decimal times, date parsing, units and the time axis."""
