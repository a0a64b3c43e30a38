import pytest
from browser import cells, lab


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not lab.CHROMIUM:
        pytest.skip("the browser tests need `chromium` on PATH")
    with lab.serving(tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture(scope="module")
def shared_notebook(server):
    notebook = server.open()
    notebook.run(cells.SETUP)
    return notebook


@pytest.fixture
def notebook(shared_notebook):
    """Opening JupyterLab is slow, so tests add their cells to one notebook."""
    shared_notebook.errors.clear()
    yield shared_notebook
    assert shared_notebook.errors == []


@pytest.fixture(scope="module")
def nested(shared_notebook):
    return shared_notebook.inspect(cells.NESTED)
