"""A progress bar that appears only after the work has run for `DISPLAY_DELAY_SECONDS`."""

import threading

from tqdm import tqdm

DISPLAY_DELAY_SECONDS = 2.0
REDRAW_INTERVAL_SECONDS = 0.5

BAR_FORMAT = "{l_bar}{bar}| {elapsed}"
STEP_COUNTER_FORMAT = "{desc}: step {n:.0f}, {elapsed}"


class Progress(tqdm):
    """A progress bar labelled `description`, or a step counter if there is no `total`. Use it as a context manager.

    While another bar is active, this one draws nothing and refreshes that bar's elapsed time instead.
    With `shown=False` it does neither.
    """

    monitor_interval = 0  # disables tqdm's monitor thread

    def __init__(self, description: str, total: float | None = None, shown: bool = True) -> None:
        """Create a bar labelled `description`, or a step counter without `total`, which appears after a delay.

        The delay is DISPLAY_DELAY_SECONDS. It draws nothing if `shown` is False, or if another `Progress` is active.
        """
        self._outer_bar = self._find_active_bar() if shown else None
        super().__init__(
            desc=description,
            total=total,
            bar_format=BAR_FORMAT if total else STEP_COUNTER_FORMAT,
            disable=not shown or self._outer_bar is not None,
            delay=DISPLAY_DELAY_SECONDS,
            mininterval=REDRAW_INTERVAL_SECONDS,
            miniters=0,
            leave=False,
        )

    def advance(self, amount: float = 1) -> None:
        """Add `amount` to the completed work, up to any `total`, and redraw if the redraw interval has elapsed.

        If another bar was active when this one was created, only that bar's elapsed time is refreshed.
        """
        if self._outer_bar is not None:
            self._outer_bar.update(0)
        if self.total:
            amount = min(amount, self.total - self.n)  # a sum of rounded amounts may exceed the total
        self.update(amount)

    def _find_active_bar(self) -> "Progress | None":
        """Return the `Progress` that is open and enabled, if there is one."""
        with self.get_lock():
            for bar in self._instances:
                # tqdm registers a bar, such as this one, before its `disable` is set.
                if isinstance(bar, Progress) and not getattr(bar, "disable", True):
                    return bar
        return None


Progress.set_lock(threading.RLock())  # tqdm's own lock is shared between processes, which a sandbox may forbid
NO_PROGRESS = Progress("", shown=False)  # for short work: creating a bar flushes the output, which is slow in Jupyter
