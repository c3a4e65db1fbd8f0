"""Crystal plasticity on spectral databases (docs/python.md)."""

import importlib.util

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
    "cuda_available",
    "permeability",
    "presets",
    "run",
]

# hpp-plot also runs from the sources, where there is no extension.
if importlib.util.find_spec("hpp._core"):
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
        cuda_available,
        permeability,
        presets,
        run,
        version,
    )

    __version__ = version
