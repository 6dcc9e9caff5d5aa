"""Principal axes, without scikit-learn: the public names of `maths.subspace`."""

from facerec.maths.subspace import PrincipalAxes, Subspace, principal_axes

__all__ = ["PrincipalAxes", "Subspace", "principal_axes"]
