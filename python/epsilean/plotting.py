"""Matplotlib, for drawing into files. The package imports it from here."""

import os
import sys
from contextlib import suppress

# Matplotlib refuses to load if this names a backend that it lacks, as Jupyter's setting does in
# another environment. A figure that is drawn into a file uses none.
_backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
try:
    import matplotlib
finally:
    if _backend is not None:
        os.environ["MPLBACKEND"] = _backend

from matplotlib import style  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.ticker import MaxNLocator, NullFormatter  # noqa: E402

__all__ = ["Axes", "Figure", "MaxNLocator", "NullFormatter", "style"]

if _backend:
    # A notebook's own plots should still go where it says.
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
