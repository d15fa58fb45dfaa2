"""The checks of .ci/wine. They run on Python for Windows, from a fresh clone, and write to the working directory."""

import json
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

CLONE = Path(__file__).resolve().parents[1]
SCRIPTS_DIRECTORY = CLONE / ".venv/Scripts"
WORK_DIRECTORY = Path("کار من").resolve()
COURSE_DIRECTORY = Path("کلاس من").resolve()
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
TEXT = {"encoding": "utf-8", "errors": "replace"}

RUN_NOTEBOOK_SCRIPT = """
import sys, nbclient, nbformat
cells = nbclient.execute(nbformat.read(sys.argv[1], 4)).cells
outputs = [output for cell in cells for output in cell.get("outputs", [])]
text = "".join(output.get("data", {}).get("text/plain", "") for output in outputs)
print("counts", *(text.count(icon) for icon in "\\u2713\\u2717\\u25cb"))
"""


def run_program(working_directory: Path, program: str, *arguments: object, expected_status: int = 0) -> str:
    """Run `program` from the clone's environment, check its exit status, and return its stdout and stderr."""
    result = subprocess.run([SCRIPTS_DIRECTORY / program, *map(str, arguments)], cwd=working_directory, **PIPES, **TEXT)
    assert result.returncode == expected_status, result.stdout
    assert "Traceback" not in result.stdout, result.stdout
    print("ok:", program, *(argument for argument in arguments if argument != RUN_NOTEBOOK_SCRIPT), flush=True)
    return result.stdout


def count_check_results(notebook: Path) -> list[int]:
    """Run `notebook` in a real kernel, and return the numbers of correct, wrong and unanswered checks."""
    output = run_program(notebook.parent, "python.exe", "-c", RUN_NOTEBOOK_SCRIPT, notebook)
    return [int(count) for count in output.rpartition("counts")[2].split()[:3]]


def check_run_script() -> None:
    """Start JupyterLab with run.py, fetch a lesson, start a kernel, and shut the server down."""
    command = [sys.executable, CLONE / "run.py", WORK_DIRECTORY, "--no-browser", "--lang", "fa", "--id", "۴۰۰۱"]
    with subprocess.Popen(command, **PIPES, **TEXT) as server:
        log = []
        for line in server.stdout:
            log.append(line)
            if line.startswith("JupyterLab is at"):
                break
        assert log[-1].startswith("JupyterLab is at"), "".join(log)
        base_url, _, token = log[-1].split()[-1].partition("/lab/tree/lessons/fa/0-start.ipynb")
        with urllib.request.urlopen(f"{base_url}/api/contents/lessons/fa/1-slack.ipynb{token}") as response:
            assert json.load(response)["content"]["cells"]
        with urllib.request.urlopen(f"{base_url}/api/kernels{token}", data=b"{}") as response:
            assert json.load(response)["name"] == "python3"
        urllib.request.urlopen(f"{base_url}/api/shutdown{token}", data=b"").close()
        server.communicate(timeout=120)
    print("ok: run.py", flush=True)


def check_student_commands() -> None:
    for lesson in ("en/2-role-of-c", "fa/4-dual"):
        _, wrong_count, _ = count_check_results(WORK_DIRECTORY / f"lessons/{lesson}.ipynb")
        assert wrong_count == 0
    for assignment in ("soft_margin_fa", "build_svm_en"):
        solution = CLONE / "solutions" / assignment / "questions.ipynb"
        correct_count, wrong_count, blank_count = count_check_results(solution)
        assert correct_count > 0
        assert wrong_count == blank_count == 0
        exercise = WORK_DIRECTORY / "exercises" / assignment / "questions.ipynb"
        assert count_check_results(exercise) == [0, 0, correct_count]
    csv_text = "قد,وزن,گروه\n"
    for index in range(20):
        label = "الف" if index < 10 else "ب"
        csv_text += f"{150 + 1.5 * index},{index % 3},{label}\n"
    (WORK_DIRECTORY / "داده.csv").write_text(csv_text, "utf-8")
    run_program(WORK_DIRECTORY, "svmlab.exe", "fit", "داده.csv", "--save", "مدل.json")
    assert "الف" in run_program(WORK_DIRECTORY, "svmlab.exe", "predict", "مدل.json", "داده.csv")
    run_program(WORK_DIRECTORY, "svmlab.exe", "html", "سایت")


def check_instructor_commands() -> None:
    run_program(Path.cwd(), "svmlab.exe", "course", COURSE_DIRECTORY)
    (COURSE_DIRECTORY / "roster.csv").write_text("id,first_name,last_name\n4001,سارا,کریمی\n", "utf-8")
    with zipfile.ZipFile(COURSE_DIRECTORY / "moodle.zip", "w") as archive:
        answers = WORK_DIRECTORY / "exercises/soft_margin_fa/questions.ipynb"
        archive.write(answers, "Sara Karimi_71_assignsubmission_file/تمرین.ipynb")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "roster", "roster.csv")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "assign", "soft_margin")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "collect", "soft_margin", "moodle.zip")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "match", "Sara Karimi_71", "4001")
    assert list(COURSE_DIRECTORY.glob("submitted/4001/*/*.ipynb"))
    run_program(COURSE_DIRECTORY, "svmlab.exe", "quiz", "moodle", "بانک.xml", "--lang", "fa", "--variants", "2")
    run_program(COURSE_DIRECTORY, "svmlab.exe", "quiz", "paper", "برگه‌ها", "--lang", "fa")
    assert "Linux" in run_program(COURSE_DIRECTORY, "svmlab.exe", "grade", "soft_margin", expected_status=1)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    check_run_script()
    check_student_commands()
    check_instructor_commands()
