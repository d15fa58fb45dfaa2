"""The largest problems that the solver accepts."""

from svmlab.utils.validation import MAX_VALUES, Points

MAX_RANK = 2_000  # on min(n, d), for the linear kernel: each step factorises a matrix of that size
MAX_KERNEL_POINTS = 10_000  # if all are support vectors, K takes 800 MB
MAX_SPARSE_POINTS = 20_000  # above MAX_RANK, sparse X can only be solved through K, so K may take 3.2 GB


def check_size(X: Points, kernel_name: str) -> None:
    """Raise ValueError if X exceeds the limits for the kernel `kernel_name`.

    This reads only X's shape and number of stored values. It accepts any X without a two-dimensional shape.
    """
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2:
        return
    n, d = shape
    is_sparse = hasattr(X, "nnz")
    value_count = max(X.nnz, n, d) if is_sparse else n * d
    if value_count > MAX_VALUES:
        raise ValueError(f"X has {value_count:,} values and the limit is {MAX_VALUES:,}; fit a sample of the rows.")
    if kernel_name != "linear":
        if n > MAX_KERNEL_POINTS:
            raise ValueError(
                f"X has {n:,} points, and with a nonlinear kernel the limit is {MAX_KERNEL_POINTS:,}; "
                "fit a sample of the rows, or use the linear kernel."
            )
    elif is_sparse:
        if d > MAX_RANK and n > MAX_SPARSE_POINTS:
            raise ValueError(
                f"X is {n:,} × {d:,}. With more than {MAX_RANK:,} sparse features the limit is "
                f"{MAX_SPARSE_POINTS:,} points; fit a sample of the rows, or use fewer features."
            )
    elif min(n, d) > MAX_RANK:
        raise ValueError(
            f"X is {n:,} × {d:,}, and the limit for the smaller dimension is {MAX_RANK:,}; use fewer features."
        )
