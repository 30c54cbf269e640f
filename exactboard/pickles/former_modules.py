"""Stand-ins for the modules of version 0.1.0 that have gone, whose names its pickles hold."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

# The modules that have gone, under each package.
_GONE = {
    "": "boards chain files",
    "analysis.": "ended_length length race race_length walk_length",
    "boards.": "loop states track",
    "chain.": "chain dice explore flow game model walk",
    "exact.": "closed_form distribution enclosure frozen functions lazy lifted long_numbers "
    "polynomials powers race_bounds race_exact solve waiting",
    "files.": "grid matrix source",
    "present.": "document report",
    "studies.": "sampling simulate sweep",
}


def spec_of(module: str) -> ModuleSpec | None:
    """Return how to import a stand-in for a module, if it is one that has gone."""
    package, dot, name = module.removeprefix("exactboard.").rpartition(".")
    if name not in _GONE.get(package + dot, "").split():
        return None
    loader: Any = SimpleNamespace(create_module=_StandIn.of, exec_module=lambda _: None)
    return ModuleSpec(module, loader, is_package=True)


class _StandIn(ModuleType):
    @staticmethod
    def of(spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return import_module("exactboard.pickles.released").named(name)
