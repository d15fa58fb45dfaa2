"""Matplotlib figures (`plots`, `diagrams`) and interactive widgets (`explorer`, `sliders`, `stepper`)."""

import lazy_loader

# `svmlab.diagrams` and `svmlab.plots` are looked up as attributes of this package, which imports them on first use.
__getattr__, _, _ = lazy_loader.attach(__name__, submodules=["diagrams", "plots"])
