"""Stage 4: typed, validated batches."""
