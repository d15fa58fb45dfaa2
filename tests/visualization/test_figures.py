"""The plots, and the widgets' Python side."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import findfont, get_font
from matplotlib.image import imread
from sklearn import metrics

import svmlab
from svmlab import datasets, plots
from svmlab.i18n.translation import load_catalog
from svmlab.visualization.figure import PIXELS_PER_INCH
from svmlab.visualization.text_shaping import shape_text, translate_label
from tests.problems import PROBLEM_GENERATORS, generate_blobs
from tests.test_docs import run_code_blocks

X, y = datasets.overlap()
FRAME = pd.DataFrame(X, columns=["age", "income"])
SWAPPED_FRAME = FRAME[["income", "age"]]
LOW_DPI = 40


def get_legend_labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def get_axis_labels(figure):
    return figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()


@pytest.fixture
def loaded_data(tmp_path):
    """A result of `svmlab.load` with the features age, income and height, and the classes no and yes."""
    table = FRAME.assign(height=X.sum(axis=1), bought=np.where(y > 0, "yes", "no"))
    table.to_csv(tmp_path / "people.csv", index=False)
    return svmlab.load(tmp_path / "people.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lang", ["en", "fa"])
@pytest.mark.slow
def test_degenerate_fits_render_without_warnings(lang):
    for X, y in [
        ([[-1], [0], [1]], [1, -1, 1]),
        ([[-1], [1]], ["$a", "b$"]),
        ([[2, 2], [2, 2]], [0, 1]),
        PROBLEM_GENERATORS["grid"](np.random.default_rng(0)),
    ]:
        path = svmlab.c_path(X, y)
        for figure in (
            plots.boundary(X, y, path.at(1), lang=lang),
            plots.alphas(path, lang=lang),
            plots.trade_off(path, lang=lang),
        ):
            assert figure.png(LOW_DPI).startswith(b"\x89PNG")


@pytest.mark.parametrize("draw", [plots.points, svmlab.explore])
def test_array_with_three_features_is_rejected(draw):
    with pytest.raises(ValueError, match="3 features"):
        draw(*generate_blobs(np.random.default_rng(0), 9, 3))


@pytest.mark.parametrize(("titles", "aspect_ratio"), [("K", 0.3), ("KL", 1), ("KLM", 1)])
def test_no_artist_is_clipped_at_the_image_border(titles, aspect_ratio):
    scaled_X = 6 * (X - X.mean(axis=0)) / np.ptp(X, axis=0) * [1, aspect_ratio]
    figure = plots.compare(scaled_X, y, dict.fromkeys(titles, svmlab.fit(scaled_X, y)), lang="fa")
    image = imread(io.BytesIO(figure.png()))
    assert image[[0, -1]].min() == 1  # white
    assert image[:, [0, -1]].min() == 1


def test_class_and_feature_names_label_the_legend_and_axes(loaded_data):
    figure = plots.points(loaded_data, features=["income", "age"])
    assert get_legend_labels(figure) == ["no", "yes"]
    assert get_axis_labels(figure) == ("income", "age")
    np.testing.assert_allclose(figure.axes[0].collections[1].get_offsets(), X[y < 0, ::-1])
    assert get_legend_labels(plots.points(X, y)) == ["y = −1", "y = +1"]
    assert get_legend_labels(plots.points(X, (y > 0).astype(int))) == ["0", "1"]
    figure = plots.boundary(X, y, svmlab.fit(X, y), features=FRAME.columns, classes=np.array(["ill", "well"]))
    assert get_legend_labels(figure)[:2] == ["ill", "well"]
    assert get_axis_labels(figure) == ("age", "income")


def test_explorer_accepts_loaded_data_and_data_frames(loaded_data):
    view = svmlab.explore(loaded_data, features=["age", "income"], test=loaded_data)
    assert view.scene["classes"] == ["no", "yes"]
    assert view.scene["features"] == ["age", "income"]
    assert view.solution.objective == pytest.approx(svmlab.fit(X, y).objective)
    assert view.scene["test"] == [view.scene["X"], view.scene["y"]]
    for features in (FRAME.columns, FRAME.columns.to_numpy(), ()):
        view = svmlab.explore(FRAME, y, features=features, test=(SWAPPED_FRAME, y))
        assert view.scene["features"] == ["age", "income"]
        assert view.scene["test"][0] == X.tolist()
    view = svmlab.explore(FRAME.assign(note="text"), y, features=["income", "age"])
    assert view.scene["X"] == X[:, ::-1].tolist()


def test_invalid_input_raises_an_error_that_names_the_cause(loaded_data):
    three_class_y = np.arange(len(y)) % 3
    for draw, expected_message in [
        (lambda: svmlab.explore(loaded_data), r"3 features.*features=\['age', 'income'\]"),
        (lambda: svmlab.explore(loaded_data, features=["age", "weight"]), "no column 'weight'"),
        (lambda: svmlab.explore(X, y, features=["label", "a", "b"]), "3 names"),
        (lambda: svmlab.explore(X), "both X and y"),
        (lambda: svmlab.explore_kernel(X), "both X and y"),
        (lambda: svmlab.explore(X, three_class_y), "3 classes"),
        (lambda: svmlab.explore(X, y, test=(X, y > 0)), "same two classes"),
        (lambda: plots.points(X, y, classes=["one"]), "2 classes but 1 names"),
        (lambda: plots.points(X, np.arange(len(y))), "40 classes"),
        (lambda: plots.boundary(X[:, ::-1], y, svmlab.fit(X, y)), "columns in another order"),
        (lambda: plots.boundary(10 * X, y, svmlab.fit(X, y)), "other units"),
        (lambda: plots.compare(X, y, {}), "nothing to draw"),
        (lambda: plots.regions(X, y > 0, lambda points: np.full(len(points), "a")), "y does not have"),
        (lambda: plots.error_map(svmlab.cross_validate(X, y, Cs=[1])), "no γ"),
    ]:
        with pytest.raises(ValueError, match=expected_message):
            draw()


def test_data_frame_columns_are_matched_by_name():
    solution = svmlab.fit(FRAME, y)
    assert plots.boundary(SWAPPED_FRAME, y, solution).png(LOW_DPI) == plots.boundary(FRAME, y, solution).png(LOW_DPI)
    labels = np.where(y > 0, "yes", "no")
    expected_predictions = np.where(solution.predict(X) > 0, "yes", "no").tolist()
    for view in (svmlab.explore(FRAME, labels), svmlab.explore_smo(FRAME, labels)):
        assert view.solution.predict(SWAPPED_FRAME).tolist() == expected_predictions
    for model in (solution, solution.predict, svmlab.one_against_one(FRAME, y)):
        assert get_axis_labels(plots.regions(SWAPPED_FRAME, y, model)) == ("age", "income")


@pytest.mark.parametrize("problem", PROBLEM_GENERATORS)
def test_explorer_has_a_fallback_figure_at_extreme_C(problem):
    X, y = PROBLEM_GENERATORS[problem](np.random.default_rng(2))
    view = svmlab.explore(X[:, :2], y)
    for C in (1e-3, 1e3):
        view.C = C
        assert f"C = {C:g}" in view.get_fallback_figure().description


def test_short_smo_run_shows_every_step():
    view = svmlab.explore_smo(X[:, :1], y)
    assert view.scene["progress"]["steps"] == list(range(len(view.run.pairs) + 1))


def test_long_smo_run_shows_first_steps_and_last_step():
    view = svmlab.explore_smo(X, y, C=100)
    steps = view.scene["progress"]["steps"]
    assert steps[:150] == list(range(150))
    assert steps[-1] == len(view.run.pairs)
    assert len(view.scene["pages"]) == len(steps) < len(view.run.pairs)


def test_documentation_example_saves_a_page(tmp_path):
    run_code_blocks("docs/explorer.md", "python", tmp_path)
    assert "Gentoo" in (tmp_path / "penguins.html").read_text(encoding="utf-8")


def test_axis_scales_differ_only_for_very_different_spans():
    scaled_X = X * [10, 20_000] + [40, 50_000]
    ax = plots.points(scaled_X, y).axes[0]
    axis_spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    assert (np.ptp(scaled_X, axis=0) / axis_spans > 0.8).all()
    assert plots.points(X, y).axes[0].get_aspect() == 1


@pytest.mark.filterwarnings("error")
def test_weighted_fit_and_custom_kernel_render():
    weights = np.r_[0, 9, np.ones(len(y) - 2)]
    solutions = {
        "weighted": svmlab.fit(X, y, 1, weights),
        "custom": svmlab.fit(X, y, kernel=lambda A, B: (1 + A @ B.T) ** 2),
    }
    figure = plots.compare(X, y, solutions)
    marker_areas = np.concatenate([collection.get_sizes() for collection in figure.axes[0].collections[:4]])
    assert len(set(marker_areas)) == 3
    assert "larger: more weight" in get_legend_labels(figure)
    assert figure.png(LOW_DPI)
    assert plots.boundaries(X, y, {"both": list(solutions.values())}).png(LOW_DPI)


def test_region_colors_match_predictions():
    def predict(points):
        return np.array(["a", "b", "c"])[np.digitize(points[:, 0], [-1, 1])]

    figure = plots.regions(X, predict(X), predict)
    (image,) = figure.axes[0].images
    x1 = np.linspace(*image.get_extent()[:2], image.get_array().shape[1])
    assert get_legend_labels(figure) == ["a", "b", "c"]
    assert (image.get_array() == 1 + np.digitize(x1, [-1, 1])).all()


def test_error_map_cells_match_their_C_and_gamma():
    validation = svmlab.cross_validate(*datasets.rings(60), kernel="rbf", Cs=[0.1, 1, 10], gammas=[0.01, 1], folds=3)
    ax = plots.error_map(validation).axes[0]
    Cs = [float(tick.get_text()) for tick in ax.get_xticklabels()]
    gammas = [float(tick.get_text()) for tick in ax.get_yticklabels()]
    assert Cs == [0.1, 1, 10]
    assert gammas == [0.01, 1]
    assert len(ax.texts) == 6
    for text in ax.texts:
        assert float(text.get_text()) == pytest.approx(100 * validation.error[text.get_position()], abs=0.051)
    column, row = map(round, ax.patches[0].get_center())
    assert (Cs[column], gammas[row]) == (validation.C, validation.gamma)
    assert plots.errors(validation).axes[0].lines[0].get_ydata().min() == validation.error.min()


def test_confusion_and_roc_agree_with_scikit_learn():
    labels = np.where(y > 0, "well", "ill")
    scores = X[:, 0]
    predicted = np.where(scores >= 0.5, "well", "ill")
    expected_counts = metrics.confusion_matrix(labels, predicted)
    ax = plots.confusion(labels, predicted).axes[0]
    drawn_counts = {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts}
    assert drawn_counts == dict(np.ndenumerate(expected_counts))
    ax = plots.roc(labels, scores, threshold=0.5).axes[0]
    assert ax.lines[-1].get_xydata()[0] == pytest.approx(expected_counts[:, 1] / expected_counts.sum(axis=1))
    assert ax.get_legend().get_texts()[0].get_text() == f"AUC = {metrics.roc_auc_score(labels, scores):.3f}"


def test_narrow_layout_stacks_panels_within_phone_width():
    figure = plots.compare(X, y, dict.fromkeys("KLM", svmlab.fit(X, y)), lang="fa").narrow()
    assert imread(io.BytesIO(figure.png(PIXELS_PER_INCH))).shape[1] <= 390
    top, middle, bottom = (ax.get_position() for ax in figure.axes)
    assert top.y0 > middle.y1
    assert middle.y0 > bottom.y1
    assert top.width > 0.45


def test_shape_text_joins_and_reorders_persian_letters():
    shaped = shape_text(translate_label("kind.free", "fa"))  # آزاد، 0 < α < C
    assert shaped.startswith("0 < α < C")
    assert unicodedata.normalize("NFKC", shaped[-4:]) == "آزاد"[::-1]
    assert shape_text(shaped) == shaped
    letter_forms = [unicodedata.name(letter).split()[-2] for letter in shape_text("سبز")]
    assert letter_forms == ["FINAL", "MEDIAL", "INITIAL"]


def test_default_font_has_every_glyph_of_shaped_persian_labels():
    supported_code_points = set(get_font(findfont("DejaVu Sans")).get_charmap())
    keys = [key for key in load_catalog() if key.startswith(("plot.", "kind.", "solution."))]
    assert keys
    for key in keys:
        shaped = shape_text(translate_label(key, "fa"))
        assert set(map(ord, shaped)) <= supported_code_points, key
