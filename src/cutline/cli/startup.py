"""Most of a short run is imports. These savings are for cutline's own process, not a caller's."""

import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

_UNUSED = ("ctypeslib", "f2py", "polynomial", "testing")
"""Parts of NumPy that SciPy imports only to list them, which takes a fifth of a short run."""


def load_numpy() -> None:
    # No product of matrices here is worth a thread, and starting them keeps every core busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import numpy

    for name in _UNUSED:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")):
            assert spec.loader
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = vars(numpy)[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[spec.name])
