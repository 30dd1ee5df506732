"""Stage 1: paths, pipes, decompression and decoding."""
