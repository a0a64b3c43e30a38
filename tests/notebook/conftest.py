import re

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jupyter_graphmode.runtime.context import use_outside_cells
from jupyter_graphmode.runtime.options import Options


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("%load_ext jupyter_graphmode\nimport numpy as xp")
    yield shell
    InteractiveShell.clear_instance()
    use_outside_cells(Options())


@pytest.fixture
def output(capsys):
    """Gives what has been printed since it was last called, without colours."""
    return lambda: re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)
