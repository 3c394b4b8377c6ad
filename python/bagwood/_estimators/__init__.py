"""The estimators: parameters in, one fitted state out."""

import sklearn.base  # noqa: F401  It brings in threadpoolctl.

from bagwood._threads import register_with_threadpoolctl

register_with_threadpoolctl()
