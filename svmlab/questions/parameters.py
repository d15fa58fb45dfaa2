"""The base class of the objects that a notebook calls q1, q2, …. It holds no answer key."""

from typing import Any

import numpy as np


class QuestionParameters:
    """Has each of `parameters`, from `Variant.serialize_parameters`, as an attribute. Lists become arrays."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        """Set each item of `parameters` as an attribute, with lists converted to NumPy arrays."""
        for name, value in parameters.items():
            setattr(self, name, np.array(value) if isinstance(value, list) else value)
