"""Spares a process the imports that its libraries make at once, and that no command uses."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# SciPy imports the first two, and Beautiful Soup the last. They take a tenth of a short run.
UNUSED = ("numpy.f2py", "numpy.testing", "soupsieve")


def postpone(name: str) -> None:
    """Let a module be imported in name only, until something in it is asked for.

    Python's own lazy modules load at the first `import` statement that names them.
    """
    package, _, last = name.rpartition(".")
    parent = import_module(package) if package else None
    if name in sys.modules:
        return
    stand_in = sys.modules[name] = ModuleType(name)

    def attribute(wanted: str) -> Any:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), wanted)

    vars(stand_in)["__getattr__"] = attribute
    if parent is not None:
        setattr(parent, last, stand_in)
