"""Which libraries are imported before a worker is forked. The choice depends on the student's own code alone."""

import re
from enum import IntEnum


class PreloadLevel(IntEnum):
    """Each level includes the lower ones."""

    BASE = 0  # NumPy and IPython
    PLOTTING = 1
    SCIENTIFIC = 2


# Third-party modules, any of which may be missing.
PRELOADED_MODULES = {
    PreloadLevel.BASE: ("numpy.random", "psutil", "resource", "termios"),
    PreloadLevel.PLOTTING: ("matplotlib.pyplot",),
    PreloadLevel.SCIENTIFIC: (
        "pandas",
        "scipy.linalg",
        "scipy.optimize",
        "scipy.spatial.distance",
        "scipy.stats",
        "sklearn.datasets",
        "sklearn.linear_model",
        "sklearn.metrics",
        "sklearn.model_selection",
        "sklearn.pipeline",
        "sklearn.preprocessing",
        "sklearn.svm",
    ),
}

_PLOTTING_CODE = re.compile(r"matplotlib|pylab")
_SCIENTIFIC_CODE = re.compile(r"pandas|scipy|seaborn|sklearn|from svmlab |svmlab\.(?!question|use_language)")


def choose_preload_level(code: str) -> PreloadLevel:
    """Return the lowest PreloadLevel that includes the slow libraries which the source text `code` mentions.

    It is SCIENTIFIC for pandas, SciPy, seaborn, scikit-learn or svmlab's library API; or else PLOTTING for matplotlib
    or pylab; or else BASE. This is a text search, so a name in a comment also counts.
    """
    if _SCIENTIFIC_CODE.search(code):
        return PreloadLevel.SCIENTIFIC
    if _PLOTTING_CODE.search(code):
        return PreloadLevel.PLOTTING
    return PreloadLevel.BASE
