import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_page_of_functions_is_what_the_registry_gives():
    script = runpy.run_path(str(ROOT / "docs/list_functions.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run `python docs/list_functions.py`"
    assert "`sum`" in written


def test_ci_runs_the_readmes_test_command():
    readme, script = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", ".ci/run")
    )
    (command,) = (line for line in readme.splitlines() if line.endswith("/pytest"))
    assert command in script
