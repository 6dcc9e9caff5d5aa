"""Error bars and a paired test: the public names of `maths.uncertainty`."""

from facerec.maths.uncertainty import Estimate, paired_test, proportion

__all__ = ["Estimate", "paired_test", "proportion"]
