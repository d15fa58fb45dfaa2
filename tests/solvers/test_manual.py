"""docs/solver.md: its example runs, and it names every module of the solver."""

from tests.test_docs import ROOT, run_code_blocks


def test_solver_page_example_runs(tmp_path):
    run_code_blocks("docs/solver.md", "python", tmp_path)


def test_solver_page_names_every_module():
    page = (ROOT / "docs/solver.md").read_text(encoding="utf-8")
    file_names = {file.name for file in (ROOT / "svmlab/solvers/exact").rglob("[!_]*.py")}
    assert file_names
    assert not {name for name in file_names if name not in page}
