"""What the numeric packages stand on: flat arrays, kernels and shards of work."""
