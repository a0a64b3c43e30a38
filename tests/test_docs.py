import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_page_of_functions_is_what_the_registry_gives():
    script = runpy.run_path(str(ROOT / "docs/list_functions.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run `python docs/list_functions.py`"
    assert "`sum`" in written


def test_architectures_examples_are_the_packages_code():
    package = "".join(path.read_text("utf-8") for path in ROOT.glob("jupyter_graphmode/**/*.py"))
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    examples = re.findall(r"^```py\n(.*?)^```", page, re.S | re.M)
    assert [example in package for example in examples] == [True] * 5


def test_files_that_the_architecture_names_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    names = set(re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", page))
    homes = [ROOT, ROOT / "tests", *(path.parent for path in ROOT.glob("jupyter_*/**/__init__.py"))]
    assert len(names) > 50
    assert [name for name in names if not any((home / name).exists() for home in homes)] == []


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (page.name, name, anchor)


def test_ci_runs_the_readmes_test_command():
    readme, script = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", ".ci/run")
    )
    (command,) = (line for line in readme.splitlines() if line.endswith("/pytest"))
    assert command in script
