"""Generated temporal networks with a known backbone, and randomized surrogates of observed ones."""
