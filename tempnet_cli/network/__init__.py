"""Events as time steps, shards, and tables of links and strengths."""
