"""Crystal plasticity on spectral databases (docs/python.md)."""

import importlib.util
import os

__all__ = [
    "Context",
    "CrystalDatabase",
    "Database",
    "Error",
    "Fluid",
    "History",
    "InputError",
    "Material",
    "NotConverged",
    "Phase",
    "Poisson",
    "Polycrystal",
    "Texture",
    "UnstableFlow",
    "analyse",
    "compare",
    "convert_texture",
    "cuda_available",
    "damask",
    "describe_texture",
    "fit",
    "hardening_laws",
    "import_database",
    "permeability",
    "permeability_of_file",
    "presets",
    "run",
    "sample",
    "vpsc",
    "yield_surface",
]


def _load_extension() -> None:
    """Loads it with OpenMP threads that spin only briefly, so that runs can share cores.

    GCC's OpenMP reads the setting once, as it is loaded. tools/hpp/waiting_threads.cpp has the same number.
    """
    ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "300"
    try:
        importlib.import_module("hpp._core")
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


# hpp-plot also runs from the sources, where there is no extension.
if importlib.util.find_spec("hpp._core"):
    _load_extension()
    from hpp._core import (
        Context,
        CrystalDatabase,
        Database,
        Error,
        Fluid,
        History,
        InputError,
        Material,
        NotConverged,
        Phase,
        Poisson,
        Polycrystal,
        Texture,
        UnstableFlow,
        analyse,
        compare,
        convert_texture,
        cuda_available,
        damask,
        describe_texture,
        fit,
        hardening_laws,
        import_database,
        permeability,
        permeability_of_file,
        presets,
        run,
        sample,
        version,
        vpsc,
        yield_surface,
    )

    __version__ = version
