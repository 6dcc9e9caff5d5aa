"""facerec beside its peers, in one run: `python -m benchmarks [PART...]`."""
