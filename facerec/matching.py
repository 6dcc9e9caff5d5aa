"""Exact nearest-neighbour search, without scikit-learn: the public names of `maths.matching`."""

from facerec.maths.matching import Index, nearest

__all__ = ["Index", "nearest"]
