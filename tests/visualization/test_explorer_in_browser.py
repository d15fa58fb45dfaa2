"""The widgets' interactions in JupyterLab and in a saved page, compared with svmlab.fit."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import svmlab
from svmlab import datasets
from tests.jupyterlab import evaluate_in_kernel, execute_command, run_all_cells, start_jupyterlab
from tests.problems import PROBLEM_GENERATORS
from tests.visualization.screen import REGION_PADDING, Screen

X, y = datasets.overlap()
INITIAL_TRAINING_ERROR = "15.0%"  # of X and y at C = 1
FIRST_POINT_RELABELLED = np.r_[1, y[1:]]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with start_jupyterlab(tmp_path_factory.mktemp("lab") / "work") as server:
        yield server


@pytest.fixture(scope="module")
def notebook_page(lab, chromium):
    """A notebook with two explorers: `view` in English, and `other` in Persian."""
    sources = (
        "import svmlab\nview = svmlab.explore()\nview",
        "other = svmlab.explore(*svmlab.datasets.outlier(), lang='fa')\nother",
    )
    return lab.run_cells(chromium, "two.ipynb", *sources, height=1700)


@pytest.fixture
def screen(notebook_page):
    """The explorer `view`, reset to X and y at C = 1."""
    screen = Screen(notebook_page)
    screen["preset"].select_option("overlap")
    screen.type_C(1)
    screen.assert_shows_fit(X, y, 1)
    return screen


@pytest.fixture(scope="module")
def offline_page(chromium):
    page = chromium.new_page(offline=True)
    yield page
    page.close()


@pytest.fixture
def open_saved_widget(offline_page, tmp_path):
    """A function that saves a widget as view.html in `tmp_path`, and returns the Screen of that page."""

    def save_and_open(widget, file=tmp_path / "view.html"):
        widget.save(file)
        offline_page.goto((tmp_path / "view.html").as_uri())
        return Screen(offline_page)

    return save_and_open


def get_kernel_data(screen):
    """Return `view.X` and `view.y` from the notebook's kernel."""
    points, labels = evaluate_in_kernel(screen.page, "[view.X.tolist(), view.y.tolist()]")
    return np.array(points), np.array(labels)


def test_slider_text_field_and_python_set_C(screen):
    initial_image = screen.get_canvas_image("plane")
    box = screen["slider"].bounding_box()
    center_y = box["y"] + box["height"] / 2
    screen.page.mouse.move(box["x"] + box["width"] / 2, center_y)
    screen.page.mouse.down()
    screen.page.mouse.move(box["x"] + box["width"] / 4, center_y, steps=5)
    screen.page.mouse.up()
    C = float(screen["C"].input_value())
    screen.assert_shows_fit(X, y, C)
    assert C < 0.1
    assert screen.get_canvas_image("plane") != initial_image
    screen.page.wait_for_timeout(300)
    kernel_objective = evaluate_in_kernel(screen.page, "view.solution.objective")
    assert kernel_objective == pytest.approx(svmlab.fit(X, y, C).objective, rel=1e-5)

    screen.type_C("۰٫۲")
    screen.assert_shows_fit(X, y, 0.2)
    X_test, y_test = datasets.overlap(1000, seed=100)
    test_error = np.mean(svmlab.fit(X, y, 0.2).predict(X_test) != y_test)
    expect(screen["test-error"]).to_have_text(f"{test_error:.1%}")
    for text, expected_C in [("۰/۵", 0.5), ("3/4", 0.75), ("۱ / ۸", 0.125)]:
        screen.type_C(text)
        screen.assert_shows_fit(X, y, expected_C)
    screen.type_C("۱/۵")  # ambiguous, so C is unchanged
    screen.assert_shows_fit(X, y, 0.125)
    expect(screen["message"]).to_contain_text("This slash could mean")
    screen.type_C("-3")
    expect(screen["message"]).to_contain_text("Type a number from")

    evaluate_in_kernel(screen.page, "0", before="view.C = 5000")
    expect(screen["C"]).to_have_value("5000")
    screen.assert_shows_fit(X, y, 5000)


def test_buttons_step_to_adjacent_breakpoints(screen):
    path = svmlab.c_path(X, y)
    next_event = next(event for event in path.events if event.C > 1)
    assert (next_event.before, next_event.after) == ("free", "zero")
    screen["next"].click()
    expect(screen["message"]).to_contain_text(f"point {next_event.point} left the margin: its α reached 0")
    assert float(screen["C"].input_value()) == pytest.approx(next_event.C, rel=1e-5)
    screen["previous"].press("Enter")
    previous_breakpoint = path.breakpoints[path.breakpoints < 1][-1]
    assert float(screen["C"].input_value()) == pytest.approx(previous_breakpoint, rel=1e-5)


def test_hovered_point_is_highlighted_in_every_panel(screen):
    solution = svmlab.fit(X, y, 1)
    index = int(solution.slack.argmax())
    screen.page.mouse.move(0, 0)
    screen["plane"].press("Escape")
    screen.wait_for_repaint()
    initial_images = {name: screen.get_canvas_image(name) for name in ("plane", "alphas", "hinge")}
    screen.page.mouse.move(*screen.get_page_position(X, X[index]))
    expected_values = f"α = 1,  ξ = {solution.slack[index]:.4g},  y f(x) = {solution.margins[index]:.4g}"
    expect(screen["point"]).to_contain_text(expected_values)
    expect(screen["point"]).to_contain_text("α = C ⇒ y f(x) ≤ 1")
    for name, initial_image in initial_images.items():
        assert screen.get_canvas_image(name) != initial_image, name


def test_drag_relabel_remove_undo_reset_and_add_update_the_fit(screen):
    mouse = screen.page.mouse
    expected_X = X.copy()
    expected_X[0] = [1.5, 2.0]
    initial_width = screen["width"].inner_text()
    mouse.move(*screen.get_page_position(X, X[0]))
    mouse.down()
    mouse.move(*screen.get_page_position(X, expected_X[0]), steps=8)
    expect(screen["width"]).not_to_have_text(initial_width)  # the preview, while the button is still down
    mouse.up()
    expect(screen.root).not_to_contain_class("previewing")
    kernel_X, kernel_y = get_kernel_data(screen)
    np.testing.assert_allclose(kernel_X, expected_X, atol=0.03)
    screen.assert_shows_fit(kernel_X, kernel_y, 1)

    screen["relabel"].click()
    screen.assert_shows_fit(kernel_X, FIRST_POINT_RELABELLED, 1)
    screen["remove"].click()
    screen.assert_shows_fit(kernel_X[1:], y[1:], 1)
    screen["undo"].click()
    screen.assert_shows_fit(kernel_X, FIRST_POINT_RELABELLED, 1)
    screen["reset"].click()
    screen.assert_shows_fit(X, y, 1)

    screen["add-positive"].click()
    mouse.click(*screen.get_page_position(X, np.array([-2, -2.5])))
    expect(screen["training-error"]).not_to_have_text(INITIAL_TRAINING_ERROR)
    kernel_X, kernel_y = get_kernel_data(screen)
    assert kernel_y[-1] == 1
    assert kernel_X[-1] == pytest.approx([-2, -2.5], abs=0.03)
    screen.assert_shows_fit(kernel_X, kernel_y, 1)


def test_keyboard_selects_moves_relabels_and_removes_points(screen):
    for key in ("Escape", "ArrowRight", "ArrowRight"):
        screen["plane"].press(key)
    expect(screen["point"]).to_contain_text("Point 1:")
    screen["plane"].press("Shift+ArrowUp")
    screen["plane"].press("l")
    expect(screen["training-error"]).not_to_have_text(INITIAL_TRAINING_ERROR)
    kernel_X, kernel_y = get_kernel_data(screen)
    assert kernel_X[1, 1] > X[1, 1]
    assert kernel_y[1] == 1
    screen["plane"].press("Delete")
    screen.assert_shows_fit(np.delete(X, 1, axis=0), np.delete(y, 1), 1)
    screen["slider"].press("ArrowRight")
    assert float(screen["C"].input_value()) > 1


def test_double_click_applies_an_edit_once(screen):
    screen["plane"].press("ArrowRight")
    screen["relabel"].dblclick()
    screen.assert_shows_fit(X, FIRST_POINT_RELABELLED, 1)
    screen["remove"].dblclick()
    screen.assert_shows_fit(X[1:], y[1:], 1)
    assert evaluate_in_kernel(screen.page, "len(view.y)") == len(y) - 1


def test_request_with_stale_point_index_is_ignored():
    view = svmlab.explore()
    for action in ("remove", "remove", "relabel"):
        view._handle_request(view, {"action": action, "point": 0, "among": len(y)}, [])
    assert view.X.tolist() == X[1:].tolist()
    assert view.y.tolist() == y[1:].tolist()


def test_keyboard_hint_requires_focus_on_the_plane(screen):
    screen.page.mouse.click(*screen.get_page_position(X, X[0]))
    expect(screen["message"]).to_contain_text("L relabels it")
    screen["slider"].focus()
    expect(screen["message"]).to_have_text("Drag the point to move it.")


@pytest.mark.parametrize("control", ["plane", "C"])
def test_control_s_reaches_jupyterlab_and_unmodified_keys_do_not(screen, control):
    document_model = "jupyterapp.shell.currentWidget.context.model"
    cell_count = screen.page.locator(".jp-Cell").count()
    screen.page.evaluate(f"{document_model}.dirty = true")
    screen[control].press("b")  # JupyterLab's shortcut for a new cell
    screen[control].press("Control+s")
    screen.page.wait_for_function(f"!{document_model}.dirty")
    assert screen.page.locator(".jp-Cell").count() == cell_count


def test_presets_load_and_last_point_of_a_class_cannot_be_removed(screen):
    screen.type_C(0.25)
    for name in ("separable", "outlier", "imbalance", "penguins", "no_free_point"):
        screen["preset"].select_option(name)
        screen.assert_shows_fit(*getattr(datasets, name)(), 0.25, unique_alpha=name != "penguins")
    screen["plane"].press("ArrowRight")
    screen["remove"].click()
    expect(screen["message"]).to_contain_text("last point of its class")


def test_preset_that_arrives_during_a_drag_cancels_the_drag(screen):
    X, _ = datasets.outlier()
    screen.type_C(0.25)
    screen["preset"].select_option("outlier")
    screen.assert_shows_fit(*datasets.outlier(), 0.25)
    screen.page.mouse.move(*screen.get_page_position(X, X[-1]))
    screen.page.mouse.down()
    screen.page.mouse.move(*screen.get_page_position(X, X[-1] + 1))
    screen["preset"].select_option("no_free_point")
    screen.assert_shows_fit(*datasets.no_free_point(), 0.25)
    screen.page.mouse.up()
    screen["preset"].select_option("separable")
    screen.assert_shows_fit(*datasets.separable(), 0.25)


def test_two_explorers_have_independent_state(screen):
    persian_screen = Screen(screen.page, 1)
    persian_screen.type_C(0.1)
    screen.type_C(7)
    screen["preset"].select_option("separable")
    screen.assert_shows_fit(*datasets.separable(), 7)
    persian_screen.assert_shows_fit(*datasets.outlier(), 0.1)
    expect(persian_screen["next"]).to_contain_text("شکست")


def test_theme_change_repaints_the_canvas(screen):
    # The dark theme's foreground color is #f1f1f1.
    count_light_pixels = """canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
        .filter((value, index, bytes) => index % 4 == 0 && value == 0xf1 && bytes[index + 3] == 255).length"""
    assert screen["plane"].evaluate(count_light_pixels) < 20
    execute_command(screen.page, "apputils:change-theme", theme="JupyterLab Dark")
    screen.page.wait_for_function(f"({count_light_pixels})(document.querySelector('.svm-plane')) > 200")


@pytest.mark.parametrize(
    ("problem", "unique_alpha"),
    [
        ("ordinary", True),
        ("duplicates", False),
        ("contradictory", False),
        ("grid", False),
        ("symmetric", False),
        ("minority_inside", False),
        ("balanced", True),
        ("offset", True),
        ("one_place", False),
    ],
)
def test_saved_page_equals_fit_at_random_C(open_saved_widget, problem, unique_alpha):
    rng = np.random.default_rng(1)
    X, y = PROBLEM_GENERATORS[problem](rng)
    screen = open_saved_widget(svmlab.explore(X[:, :2], y))
    for C in 10 ** rng.uniform(-3, 3, 10):
        screen.type_C(C)
        screen.assert_shows_fit(X[:, :2], y, C, unique_alpha=unique_alpha)
    if problem == "symmetric":
        expect(screen["message"]).to_contain_text("w = 0")
    screen["preset"].select_option("outlier")
    screen.assert_shows_fit(*datasets.outlier(), C)


def test_saved_page_keeps_edited_user_data_while_a_preset_is_selected(open_saved_widget, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    user_X = X * [10, 20_000] + [40, 50_000]
    view = svmlab.explore(user_X, y, features=["age", "income"])
    view._handle_request(view, {"action": "remove", "point": 0, "among": len(y)}, [])
    view._handle_request(view, {"action": "preset", "name": "outlier"}, [])
    screen = open_saved_widget(view, "~/view.html")
    screen.assert_shows_fit(*datasets.outlier(), 1)
    screen["preset"].select_option("own")
    edited_X = user_X[1:]
    screen.assert_shows_fit(edited_X, y[1:], 1)
    expect(screen["message"]).to_contain_text("different scales")

    # With separate scales, the points fill the plot area along both axes.
    corner, size = screen.get_plot_area()
    for index in edited_X.argmax(axis=0):
        normalized_point = (edited_X[index] - edited_X.min(axis=0)) / np.ptp(edited_X, axis=0)
        x_fraction, y_fraction = (normalized_point + REGION_PADDING / 2) / (1 + REGION_PADDING)
        screen.page.mouse.move(*(corner + size * [x_fraction, 1 - y_fraction]))
        expect(screen["point"]).to_contain_text(f"Point {index}:")


def test_smo_stepper_shows_each_iterate(open_saved_widget):
    view = svmlab.explore_smo(*datasets.rings(30), C=2, kernel="rbf", gamma=0.5)
    run = svmlab.smo(*datasets.rings(30), 2, kernel="rbf", gamma=0.5)
    screen = open_saved_widget(view)
    expect(screen["back"]).to_be_disabled()
    for step in (1, 2):
        previous_image = screen.get_canvas_image("plane")
        screen["forward"].click()
        expect(screen["value-0"]).to_have_text(f"{run.history[step]:.5g}")
        named_indices = re.findall(r"Point (\d+)", screen["message"].inner_text())
        assert named_indices == [str(index) for index in run.pairs[step - 1]]
        assert screen.get_canvas_image("plane") != previous_image
    screen["slider"].press("End")
    expect(screen["stop"]).to_have_text(str(len(run.pairs)))
    assert {screen[f"value-{index}"].inner_text() for index in range(3)} == {f"{view.solution.objective:.5g}"}
    grid = view.scene["grid"]
    for level, polylines in zip((-1, 0, 1), view.scene["pages"][-1]["lines"], strict=True):
        vertices = grid["corner"] + grid["step"] * np.concatenate(polylines).reshape(-1, 2)
        assert view.solution.decision_function(vertices) == pytest.approx(level, abs=0.02)


def test_reply_timeout_reverts_the_edit_and_reopened_notebook_shows_fallbacks(lab, chromium):
    sources = ("import svmlab", "svmlab.explore()", "svmlab.c_slider(*svmlab.datasets.outlier(), lang='fa')")
    page = lab.run_cells(chromium, "reopened.ipynb", *sources, height=1700)
    screen = Screen(page)
    fallbacks = page.locator(".svm-still")
    expect(fallbacks).to_have_count(2)
    expect(fallbacks.filter(visible=True)).to_have_count(0)
    execute_command(page, "docmanager:save")

    evaluate_in_kernel(page, "0", before="import threading; hang = threading.Event().wait")
    page.evaluate("void jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({code: 'hang()'})")
    page.mouse.click(*screen.get_page_position(X, X[0]))
    screen.wait_for_repaint()
    initial_image = screen.get_canvas_image("plane")
    record_texts = """element => {
        window.recordedTexts = [];
        new MutationObserver(() => recordedTexts.push(element.textContent)).observe(element, { childList: true });
    }"""
    screen["point"].evaluate(record_texts)
    page.mouse.down()
    page.mouse.move(*screen.get_page_position(X, np.array([1.5, 2.0])), steps=3)
    page.mouse.up()
    expect(screen["message"]).to_contain_text("Python has not answered")
    assert screen.get_canvas_image("plane") == initial_image
    assert page.evaluate("recordedTexts[0]").startswith("Waiting for Python")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()

    page = lab.open_notebook(chromium, "reopened.ipynb", height=1700)
    widget_errors = page.get_by_text("model not found")
    expect(widget_errors).to_have_count(2)
    expect(widget_errors.filter(visible=True)).to_have_count(0)
    expect(page.locator(".svm-still img").filter(visible=True)).to_have_count(2)
    expect(page.locator(".svm-still").first).to_contain_text("Run All Cells")
    run_all_cells(page)
    Screen(page).assert_shows_fit(X, y, 1)
    Screen(page, 1).assert_shows_fit(*datasets.outlier(), 1)
    expect(page.locator(".svm-still").filter(visible=True)).to_have_count(0)
    page.close()


def test_class_and_feature_names_are_not_parsed_as_html(open_saved_widget):
    markup = "</script><img src=x onerror='window.injected=1'>"
    screen = open_saved_widget(svmlab.explore(X, np.where(y > 0, markup, "a"), features=[markup, "$x$"]))
    expect(screen["negative-name"]).to_have_text(markup)
    assert screen.page.evaluate("window.injected") is None
    assert screen.page.locator("img").count() == 0
