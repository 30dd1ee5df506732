"""Check the constants of `recover --method learned` on data outside the benchmark: `make calibrate`."""
