"""svmlab: reference implementations for a course on the soft-margin SVM and hinge loss.

`__init__.pyi` lists the public names. Each is imported on first use, so that `import svmlab` is instant.
"""

import lazy_loader

__version__ = "2.2.0"

__getattr__, __dir__, _public_names = lazy_loader.attach_stub(__name__, __file__)

# `from svmlab import *` must work without scikit-learn, which SoftMarginSVC requires.
__all__ = [name for name in _public_names if name != "SoftMarginSVC"]
