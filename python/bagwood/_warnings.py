"""Warnings that point at the user's own line."""

import sys
import warnings

_OURS = ("bagwood.", "functools")  # A cached property of ours is called from functools.


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Attribute the warning to the nearest caller outside this package."""
    frame, level = sys._getframe(), 1  # noqa: SLF001 (it is documented)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
