"""Opens the pickles and files of earlier releases. Every migration is in this package.

Those pickles name private modules that are gone. Importing this keeps them importable, and loads
the new home of a name only when a pickle asks for it.
"""

import sys
from pkgutil import resolve_name
from types import ModuleType

_STAND_INS = "bagwood._released.estimators"

# For each module that a released pickle names, the module that now has its classes.
_MOVED = {
    "bagwood._bagging": "bagwood",
    "bagwood._forest": "bagwood",
    "bagwood._members": _STAND_INS,
    "bagwood._quantiles": "bagwood",
    "bagwood._quantiles.LeafTargets": _STAND_INS,
    "bagwood._sampling": _STAND_INS,
    "bagwood._schema": "bagwood._data.schema",
    "bagwood._scorer": "bagwood",
    "bagwood._signature": "bagwood._released.signatures",
    "bagwood._tree": "bagwood",
    "bagwood._tree_arrays": _STAND_INS,
    "bagwood._variance": "bagwood",
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if not name[0].isupper():  # Pickles name only classes, but tools probe every module.
            raise AttributeError(name)
        home = _MOVED.get(f"{self.__name__}.{name}") or _MOVED[self.__name__]
        return resolve_name(f"{home}:{name}")


sys.modules.update({name: _MovedModule(name) for name in _MOVED if name.count(".") == 1})
