"""`svmlab.explore_smo`: a widget that shows the iterates of SMO in the plane."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab import datasets
from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import translate
from svmlab.solvers.fit import fit
from svmlab.solvers.smo import smo
from svmlab.utils.validation import Array
from svmlab.visualization.dataset import Dataset, build_binary_dataset
from svmlab.visualization.frame_viewer import Frame, FrameBuilder, FrameSlider
from svmlab.visualization.widget import SceneWidget, ViewKind

if TYPE_CHECKING:  # matplotlib is slow to import, and only the fallback needs it
    from svmlab.visualization.figure import CourseFigure

MAX_POINTS = 500
# A long run shows its first steps consecutively, and a geometrically spaced sample of the rest.
CONSECUTIVE_STEP_COUNT = 150
SAMPLED_STEP_COUNT = 50
READOUT_MESSAGE_KEYS = ("explorer.dual", "explorer.optimum", "explorer.primal", "explorer.gap")


def explore_smo(
    X: Any = None, y: ArrayLike | None = None, lang: str | None = None, *, C: float = 1.0, **kernel: Any
) -> "Stepper":
    """Create a widget that steps through the iterates of `svmlab.smo`, beside the exact solution.

    Of a run with more than 200 steps, it shows the first 150 and a geometrically spaced sample of 50 more. Without
    `X` and `y`, it shows `datasets.overlap()`.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d), or the result of `svmlab.load`
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,), optional
        The labels. Omit it if `X` is the result of `svmlab.load`.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.
    C : float, default 1
        The penalty per unit of slack.
    **kernel
        `kernel`, `gamma`, `degree` and `coef0`, as in `svmlab.fit`.

    Returns
    -------
    Stepper
        The widget, with the attributes `run` and `solution`. Its `save` writes an offline page.

    Raises
    ------
    ValueError
        If `C`, the kernel or the data is invalid, or there are more than 500 points, 2 features or 2 classes.
    NotCertified
        If the solver cannot certify the exact solution.
    """
    if X is None and y is None:
        X, y = datasets.overlap()
    data = build_binary_dataset(X, y)
    if len(data.X) > MAX_POINTS:
        raise ValueError(f"X has {len(data.X):,} points, but explore_smo's limit is {MAX_POINTS}; pass a sample.")
    return Stepper(data, C=C, kernel_options=kernel, lang=resolve_language(lang))


class Stepper(SceneWidget):
    """The widget that `svmlab.explore_smo` returns.

    Attributes
    ----------
    run
        The result of `svmlab.smo`.
    solution : Solution
        The exact solution, from `svmlab.fit`.
    """

    def __init__(self, data: Dataset, *, C: float, kernel_options: dict[str, Any], lang: str) -> None:
        """Run SMO and the exact solver on `data`, and precompute a frame for each displayed step.

        Both solvers get `C` and `kernel_options`, and their results are stored as `run` and `solution`.
        """
        self.lang = lang
        self._data = data
        self.run = smo(data.unpadded_X, data.labels, C, **kernel_options)
        self.solution = data.attach_labels_and_columns(fit(data.unpadded_X, data.y, C, **kernel_options))

        steps = _select_displayed_steps(len(self.run.pairs))
        builder = FrameBuilder(data)
        frames = [self._build_frame(builder, step) for step in steps]
        slider = FrameSlider(translate("plot.step", lang), [str(step) for step in steps], initial_index=0)
        readout_labels = [translate(key, lang) for key in READOUT_MESSAGE_KEYS]
        scene = builder.build_scene(frames, [slider], readout_labels)
        (exact_boundary,) = builder.trace_contours(self.solution, levels=[0])
        scene["goal"] = exact_boundary
        scene["progress"] = {
            "steps": steps,
            "dual": self.run.history[steps].tolist(),
            "primal": self.run.primal_history[steps].tolist(),
            "optimum": self.solution.objective,
        }
        super().__init__(ViewKind.FRAME_VIEWER, scene, lang)

    def get_fallback_figure(self) -> "CourseFigure":
        """Draw and return a static figure of the exact solution, not of an iterate, for a reopened notebook."""
        from svmlab.visualization.plots import boundary

        data = self._data
        return boundary(
            data.unpadded_X,
            data.y,
            self.solution,
            features=data.feature_names,
            classes=data.class_names,
            lang=self.lang,
        )

    def _build_frame(self, builder: FrameBuilder, step: int) -> Frame:
        """Return the frame of the iterate after `step` updates, with the last updated pair highlighted."""
        iterate = self.run.at(step)
        objectives = (iterate.dual_objective, self.solution.objective, iterate.objective)
        readout_values = [f"{objective:z.5g}" for objective in objectives]
        readout_values.append(f"{iterate.gap:.2g}")
        frame = builder.build_frame(iterate, self.solution.C, readout_values)
        if step == 0:
            frame["message"] = translate("explorer.smo_start", self.lang)
        else:
            pair = self.run.pairs[step - 1].tolist()
            frame["lit"] = pair
            frame["message"] = self._describe_step(step, pair, iterate.alpha)
        return frame

    def _describe_step(self, step: int, pair: list[int], alpha: Array) -> str:
        """Return sentences in `self.lang` on how SMO's update `step`, from 1, changed α at the two indices `pair`.

        `alpha` holds all multipliers after it. The text also says if one of the two is at 0 or C and, at the last step,
        whether SMO converged.
        """
        previous_alpha = self.run.at(step - 1).alpha
        sentences = []
        for index in pair:
            before = f"{previous_alpha[index]:.4g}"
            after = f"{alpha[index]:.4g}"
            sentences.append(translate("explorer.smo_moved", self.lang, point=index, before=before, after=after))
        if any(alpha[index] in (0, self.solution.C) for index in pair):
            sentences.append(translate("explorer.smo_clipped", self.lang))
        if step == len(self.run.pairs):
            key = "explorer.smo_done" if self.run.converged else "explorer.smo_gave_up"
            sentences.append(translate(key, self.lang))
        return " ".join(sentences)


def _select_displayed_steps(last_step: int) -> list[int]:
    """Return the increasing step numbers that get a frame. They include 0 and `last_step`.

    A long run has its first CONSECUTIVE_STEP_COUNT steps, and SAMPLED_STEP_COUNT geometrically spaced later ones. A run
    that is no longer than their sum has every step.
    """
    if last_step <= CONSECUTIVE_STEP_COUNT + SAMPLED_STEP_COUNT:
        return list(range(last_step + 1))
    sampled_steps = np.geomspace(CONSECUTIVE_STEP_COUNT, last_step, SAMPLED_STEP_COUNT).round().astype(int)
    return sorted({*range(CONSECUTIVE_STEP_COUNT), *sampled_steps.tolist()})
