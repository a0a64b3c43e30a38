import re
from pathlib import Path

from oracle import prepared

from jupyter_graphmode.ops import registry

ROOT = Path(__file__).parents[1]


def test_every_registered_function_is_in_the_table_of_operations():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/operations.md").read_text(encoding="utf-8")))
    libraries = ("numpy", "math", "builtins")
    functions = registry.defined_functions()
    names = {f.__name__ for f in functions if getattr(f, "__module__", "").startswith(libraries)}
    assert names | {*registry.ARRAY_METHODS, *registry.ARRAY_ATTRIBUTES} <= listed


def test_example_in_the_usage_page_runs():
    page = (ROOT / "docs/usage.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, flags=re.S)
    assert "smooth" in prepared(example)


def test_ci_runs_the_readmes_test_command():
    readme, script = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", ".ci/run")
    )
    (command,) = (line for line in readme.splitlines() if line.endswith("/pytest"))
    assert command in script
