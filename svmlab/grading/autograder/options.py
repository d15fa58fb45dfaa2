"""The options that nbgrader_config.py sets in the section `Grader`, as in `c.Grader.seconds = 60`."""

from traitlets import Bool, Float, Integer
from traitlets.config import Configurable

from svmlab.grading.sandbox.limits import Limits

CONFIG_SECTION = "Grader"


class GraderOptions(Configurable):
    confine = Bool(True, help="False runs students' code with all of your own rights.").tag(config=True)
    seconds = Float(None, allow_none=True, help="CPU time for one cell; 30 by default.").tag(config=True)
    idle_seconds = Float(None, allow_none=True, help="How long one cell may sleep or wait.").tag(config=True)
    memory_mb = Integer(Limits.memory_mb, help="For one student's process.").tag(config=True)

    @classmethod
    def section_names(cls) -> list[str]:
        """Return ["Grader"], so that traitlets reads these options from `c.Grader` and not from the class's name."""
        return [CONFIG_SECTION]

    @property
    def limits(self) -> Limits:
        """The worker's limits on CPU time and idle time for one request, and on memory, from these options.

        `seconds` defaults to nbgrader's execution timeout if that is positive, or else to `Limits.seconds`.
        `idle_seconds` defaults to the greater of `Limits.idle_seconds` and twice `seconds`.
        """
        nbgrader_timeout = self.config.Execute.get("timeout") or self.config.ExecutePreprocessor.get("timeout") or 0
        default_seconds = nbgrader_timeout if nbgrader_timeout > 0 else Limits.seconds
        seconds = self.seconds or default_seconds
        idle_seconds = self.idle_seconds or max(Limits.idle_seconds, 2 * seconds)
        return Limits(float(seconds), float(idle_seconds), self.memory_mb)
