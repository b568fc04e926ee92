"""Most of a short run is imports. These savings are for cutline's own process, not a caller's."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_COMPILED = "scipy.special._ufuncs"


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

    def from_the_rest(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        # This stand-in gives way to the whole package, and from then on passes requests to it.
        if sys.modules.get(spec.name) is package:
            del sys.modules[spec.name]
        return getattr(import_module(spec.name), name)

    # That module is private. Should it move, every function comes from the rest.
    if find_spec(_COMPILED):
        compiled = vars(import_module(_COMPILED))
        vars(package).update({x: compiled[x] for x in compiled if not x.startswith("_")})
    vars(package)["__getattr__"] = from_the_rest
