"""Stage 2: delimiter, header row, quoting and decimal mark."""
