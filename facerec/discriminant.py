"""Fisher's discriminant axes, without scikit-learn: the public names of `maths.discriminant`."""

from facerec.maths.discriminant import FisherAxes, fisher_axes

__all__ = ["FisherAxes", "fisher_axes"]
