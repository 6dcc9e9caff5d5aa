"""Statistics of samples that add up over batches: the public names of `maths.scatter`."""

from facerec.maths.scatter import Scatter

__all__ = ["Scatter"]
