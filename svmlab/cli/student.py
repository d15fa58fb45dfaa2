"""The student's command, `svmlab lab`."""

from pathlib import Path

from svmlab.cli.arguments import Subparsers, add_command

DEFAULT_WORKSPACE = "~/svmlab-work"


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommand `lab` to `subparsers`."""
    summary = "copy the course to your own directory, without overwriting your work, and open JupyterLab"
    parser = add_command(subparsers, "lab", run_lab, summary=summary)
    parser.add_argument(
        "workspace_directory",
        nargs="?",
        type=Path,
        default=Path(DEFAULT_WORKSPACE),
        metavar="DIR",
        help=f"the directory for your work (default: {DEFAULT_WORKSPACE})",
    )
    parser.add_argument(
        "--bundle",
        dest="bundle_file",
        type=Path,
        metavar="FILE.zip",
        help="your instructor's course, or a newer version of it; it is stored in DIR",
    )
    parser.add_argument("--lang", help="en or fa: the language of the notebook to open (default: the course's first)")
    parser.add_argument(
        "--id", dest="student_id", help="your student id, which determines your numbers; it is stored in DIR"
    )
    parser.add_argument(
        "--no-browser", dest="open_browser", action="store_false", help="print the URL without opening a browser"
    )
    parser.add_argument("--port", type=int, metavar="N", help="serve JupyterLab on port N (default: Jupyter's)")


def run_lab(
    *,
    workspace_directory: Path,
    bundle_file: Path | None,
    lang: str | None,
    student_id: str | None,
    open_browser: bool,
    port: int | None,
) -> None:
    """Run `svmlab lab`: update the notebooks in `workspace_directory`, and serve it until JupyterLab is stopped.

    `bundle_file` is an instructor's course to install first. `student_id` is written into the exercises and stored, and
    `lang` selects the language of the notebook to open. A `port` of None selects Jupyter's default.
    """
    from svmlab.cli.installation import prepare_workspace
    from svmlab.cli.server import run_jupyterlab

    workspace_directory = workspace_directory.expanduser().resolve()
    workspace = prepare_workspace(workspace_directory, bundle_file=bundle_file, student_id=student_id, lang=lang)
    for note in workspace.notes:
        print(note)
    print(f"Your work is in {workspace_directory}", flush=True)
    run_jupyterlab(workspace_directory, start_notebook=workspace.start_notebook, open_browser=open_browser, port=port)
