"""Pictures of models. They need bagwood's extra `plot`.

Each function draws on `ax`, or on a new figure, and returns the Axes.
"""

from bagwood.plot._averaging import bootstrap, oob_curve, variance
from bagwood.plot._calibration import calibration
from bagwood.plot._dependence import partial_dependence
from bagwood.plot._importance import importance
from bagwood.plot._predictions import effects, interval, members
from bagwood.plot._survival import survival
from bagwood.plot._tree import tree

__all__ = [
    "bootstrap",
    "calibration",
    "effects",
    "importance",
    "interval",
    "members",
    "oob_curve",
    "partial_dependence",
    "survival",
    "tree",
    "variance",
]
