"""Most of a short run is imports. These savings are for cutline's own process, not a caller's."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec


def load_libraries() -> None:
    # No product of matrices here is worth a thread, and starting them keeps every core busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if "scipy.special" not in sys.modules:
        _load_compiled_special_functions()


def _load_compiled_special_functions() -> None:
    """The rest of `scipy.special` takes a quarter of a short run, so it waits to be asked for."""
    spec = find_spec("scipy.special")
    assert spec
    package = sys.modules[spec.name] = module_from_spec(spec)
    compiled = import_module("scipy.special._ufuncs")

    def from_the_rest(name: str) -> object:
        del package.__getattr__
        assert spec.loader
        spec.loader.exec_module(package)
        return getattr(package, name)

    vars(package).update({name: getattr(compiled, name) for name in compiled.__all__})
    vars(package)["__getattr__"] = from_the_rest
