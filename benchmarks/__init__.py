"""Side-by-side timings. `python -m benchmarks` runs them all; docs/benchmarks.md holds the figures."""
