"""Seeded generators of synthetic data, for the demo, tests and benchmarks."""
