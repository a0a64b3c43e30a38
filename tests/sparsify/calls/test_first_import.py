"""A new kernel or a worker may reach `calls` before anything else of ours."""

import subprocess
import sys

import pytest

SCRIPT = """
import jupyter_graphmode.sparse.{module}
from jupyter_graphmode.sparse import calls
assert calls.eager.user_code.CALLS.cell_contents is calls
"""


@pytest.mark.parametrize("module", ["calls", "calls.eager.dispatch", "transform.cells"])
def test_it_can_be_imported_first(module):
    subprocess.run([sys.executable, "-c", SCRIPT.format(module=module)], check=True)
