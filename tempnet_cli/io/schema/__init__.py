"""Stage 3: column roles and time format, inferred from a sample."""
