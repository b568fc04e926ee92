"""Simulations against known population values: `python -m benchmarks.simulate`."""
