# The public names. Type checkers read this file, and so does lazy_loader, which requires relative imports.

from . import datasets as datasets
from .calibration import platt as platt
from .i18n.language import use_language as use_language
from .loading.data import load as load
from .losses import hinge_loss as hinge_loss
from .losses import logistic_loss as logistic_loss
from .losses import objective as objective
from .losses import zero_one_loss as zero_one_loss
from .metrics import confusion_matrix as confusion_matrix
from .metrics import roc as roc
from .models.estimator import SoftMarginSVC as SoftMarginSVC
from .models.model import load_model as load_model
from .models.training import train as train
from .questions.notebook_api import exercise as exercise
from .questions.notebook_api import question as question
from .questions.practice import practice as practice
from .solution import Solution as Solution
from .solvers.exact.dual import NotCertified as NotCertified
from .solvers.fit import fit as fit
from .solvers.hard_margin import NotSeparable as NotSeparable
from .solvers.hard_margin import hard_margin as hard_margin
from .solvers.multiclass import one_against_one as one_against_one
from .solvers.path import c_path as c_path
from .solvers.search import cross_validate as cross_validate
from .solvers.search import platt_cv as platt_cv
from .solvers.smo import smo as smo
from .solvers.subgradient import subgradient_descent as subgradient_descent
from .solvers.textbook import textbook_dual as textbook_dual
from .solvers.textbook import textbook_primal as textbook_primal
from .visualization import diagrams as diagrams
from .visualization import plots as plots
from .visualization.explorer import explore as explore
from .visualization.sliders import c_slider as c_slider
from .visualization.sliders import explore_kernel as explore_kernel
from .visualization.stepper import explore_smo as explore_smo

__version__: str
