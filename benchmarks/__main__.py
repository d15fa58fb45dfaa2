"""Runs the benchmarks that are named on the command line, or all of them."""

import argparse
import importlib
import os
from pathlib import Path

BENCHMARK_NAMES = ["solver", "explorer", "grading", "interfaces", "site", "start", "building"]

parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Prints Markdown tables. Run it on an idle machine."
)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARK_NAMES)} (default: all)")
parser.add_argument(
    "--data",
    type=Path,
    metavar="DIR",
    help="a directory with magic.npz, htru2.npz, spambase.npz and adult.npz, each with X and y",
)
options = parser.parse_args()
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")  # before NumPy loads
for name in options.names or BENCHMARK_NAMES:
    print(f"\n## {name.capitalize()}", flush=True)
    module = importlib.import_module(f"benchmarks.{name}")
    if name == "solver":
        module.main(options.data)
    else:
        module.main()
