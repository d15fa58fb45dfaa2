"""Compare the explorer with ipywidgets.interact, SVC and matplotlib, in the same Chromium and JupyterLab."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.timing import format_duration, format_ratio, print_header, print_row
from svmlab import datasets
from tests.jupyterlab import launch_browser, start_jupyterlab
from tests.visualization.screen import Screen

POINT_COUNTS = (200, 2000)
LATENCY_SAMPLE_COUNT = 25
WARMUP_SAMPLE_COUNT = 3
DRAG_SECONDS = 4

BASELINE_SOURCE = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from sklearn.svm import SVC

@ipywidgets.interact(C=ipywidgets.FloatLogSlider(0.001, min=-3, max=0, step=0.02))
def draw(C):
    model = SVC(kernel="linear", C=C).fit(X, y)
    (w1, w2), b, ends = model.coef_[0], model.intercept_[0], np.array([-4, 4])
    plt.scatter(*X.T, c=y)
    for level in (-1, 0, 1):
        plt.plot(ends, (level - b - w1 * ends) / w2)
    plt.axis([-4, 4, -4, 4])
    plt.show()
"""

# Records the time of each input event, and the end of each frame that first shows a new image or new readouts.
INSTRUMENTATION_SCRIPT = """() => {
    window.inputTimes = [];
    window.paintTimes = [];
    for (const type of ["keydown", "pointermove"]) {
        addEventListener(type, () => inputTimes.push(performance.now()), true);
    }
    const recordAfterPaint = () => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => paintTimes.push(performance.now());
        channel.port2.postMessage(0);
    };
    const handleLoad = (event) => {
        if (event.target.tagName === "IMG") requestAnimationFrame(recordAfterPaint);
    };
    document.addEventListener("load", handleLoad, true);
    const readouts = document.querySelector(".svm-readouts");
    if (readouts) new MutationObserver(recordAfterPaint).observe(readouts, { childList: true, subtree: true });
}"""


def measure_latency(page, send_input):
    """Return the median seconds from the input event of `send_input(sample_index)` to the frame with its result.

    `page` must have run `INSTRUMENTATION_SCRIPT`. Of `LATENCY_SAMPLE_COUNT` samples, the first `WARMUP_SAMPLE_COUNT`
    are discarded.
    """
    latencies = []
    for sample_index in range(LATENCY_SAMPLE_COUNT):
        page.evaluate("inputTimes.length = paintTimes.length = 0")
        send_input(sample_index)
        page.wait_for_function("paintTimes.length", polling=20)
        page.wait_for_timeout(150 + 7 * (sample_index % 5))  # varies the input's phase within a frame
        latencies.append(page.evaluate("paintTimes[0] - inputTimes[0]") / 1000)
    return median(latencies[WARMUP_SAMPLE_COUNT:])


def measure_frame_rate(page, start_position, drag_distance):
    """Return the repaints per second of `page` during a horizontal back-and-forth drag that lasts `DRAG_SECONDS`.

    The drag starts at `start_position`, an (x, y) pair, and spans `drag_distance` pixels. `page` must have run
    `INSTRUMENTATION_SCRIPT`.
    """
    start_x, start_y = start_position
    page.mouse.move(start_x, start_y)
    page.mouse.down()
    page.evaluate("paintTimes.length = 0")
    start_time = time.perf_counter()
    while (elapsed := time.perf_counter() - start_time) < DRAG_SECONDS:
        triangle_wave = 1 - abs(elapsed % 2 - 1)
        page.mouse.move(start_x + drag_distance * triangle_wave, start_y)
    paint_count = page.evaluate("paintTimes.length")
    page.mouse.up()
    return paint_count / elapsed


def run_with_data(lab, chromium, *, name, point_count, source):
    """Run `source` in a new notebook, NAME-POINT_COUNT.ipynb, and return the Playwright page that shows it.

    The notebook first imports svmlab, and sets X and y to `datasets.overlap(point_count)`.
    """
    setup = f"import svmlab\nX, y = svmlab.datasets.overlap({point_count})\n"
    return lab.run_cells(chromium, f"{name}-{point_count}.ipynb", setup + source, height=1100)


def measure_baseline(lab, chromium, point_count):
    """Return the slider latency in seconds and the frames per second of `ipywidgets.interact`."""
    page = run_with_data(lab, chromium, name="interact", point_count=point_count, source=BASELINE_SOURCE)
    page.wait_for_selector(".jp-OutputArea img")
    page.evaluate(INSTRUMENTATION_SCRIPT)
    handle = page.locator(".noUi-handle")
    handle.focus()
    latency = measure_latency(page, lambda _: page.keyboard.press("ArrowRight"))
    box = handle.bounding_box()
    frame_rate = measure_frame_rate(page, (box["x"] + 8, box["y"] + 8), drag_distance=100)
    page.wait_for_timeout(3000)  # the kernel finishes its queued fits
    page.close()
    return latency, frame_rate


def measure_explorer(lab, chromium, point_count):
    """Return the explorer's slider latency (seconds), frames per second, and point-drag latency (seconds)."""
    page = run_with_data(lab, chromium, name="explore", point_count=point_count, source="svmlab.explore(X, y, C=0.001)")
    screen = Screen(page)
    page.evaluate(INSTRUMENTATION_SCRIPT)
    screen["slider"].focus()
    slider_latency = measure_latency(page, lambda _: page.keyboard.press("ArrowRight"))
    box = screen["slider"].bounding_box()
    handle_position = (box["x"] + box["width"] / 8, box["y"] + box["height"] / 2)
    frame_rate = measure_frame_rate(page, handle_position, drag_distance=box["width"] / 3)

    screen.type_C(1)
    X, _ = datasets.overlap(point_count)
    page.mouse.move(*screen.get_page_position(X, X[0]))
    page.mouse.down()
    target_x, target_y = screen.get_page_position(X, np.array([1.5, 1.5]))
    page.mouse.move(target_x, target_y)
    page.wait_for_timeout(500)

    def move_in_zigzag(sample_index):
        """Move the mouse to a position near the target that differs for each `sample_index`, to drag the point."""
        offset = 25 if sample_index % 2 == 0 else 0
        page.mouse.move(target_x + offset + sample_index, target_y - sample_index)

    drag_latency = measure_latency(page, move_in_zigzag)
    page.close()
    return slider_latency, frame_rate, drag_latency


def print_comparison(lab, chromium, point_count):
    """Measure the explorer and `interact` on `point_count` points, and print two latency rows and a frame rate row."""
    baseline_latency, baseline_frame_rate = measure_baseline(lab, chromium, point_count)
    slider_latency, frame_rate, drag_latency = measure_explorer(lab, chromium, point_count)

    def print_latency_row(name, latency):
        """Print a row that compares `latency`, in seconds, with the slider latency of `interact`."""
        print_row(
            f"{point_count:,}",
            name,
            format_duration(latency),
            format_duration(baseline_latency),
            format_ratio(baseline_latency / latency),
        )

    print_latency_row("Slider to picture", slider_latency)
    print_row(
        f"{point_count:,}",
        "Pictures a second while dragging the slider",
        f"{frame_rate:.0f}",
        f"{baseline_frame_rate:.1f}",
        format_ratio(frame_rate / baseline_frame_rate),
    )
    print_latency_row("Dragged point to new fit on screen", drag_latency)


def main():
    """Start JupyterLab and Chromium, and print the comparison table for each of `POINT_COUNTS`."""
    print_header("Points", "Measure", "Explorer", "`interact`", "Ratio")
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        launch_browser() as chromium,
        start_jupyterlab(Path(temporary_directory, "work")) as lab,
    ):
        for point_count in POINT_COUNTS:
            print_comparison(lab, chromium, point_count)
