"""Timings beside peers. Run `python -m benchmarks` in the checkout, on Linux."""
