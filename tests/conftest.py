import os
import signal

import pytest

from jupyter_graphmode.passes import pipeline
from jupyter_graphmode.runtime import faults
from jupyter_graphmode.runtime.native import code
from jupyter_graphmode.runtime.native.specialisation import Specialisation
from jupyter_graphmode.runtime.tiering import race

faults.raise_faults = pipeline.verifies_every_pass = True
# A shell's background job ignores interrupts, and some tests wait for one.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    """An empty cache, unless whoever runs the tests has chosen one."""
    with pytest.MonkeyPatch.context() as patch:
        if "GRAPHMODE_CACHE_DIR" not in os.environ:
            patch.setenv("GRAPHMODE_CACHE_DIR", str(tmp_path_factory.mktemp("kernels")))
        yield


@pytest.fixture(autouse=True)
def stopped_clock(request, monkeypatch):
    """Native code is always ready and never slow, unless the test asks for `real_clock`."""
    if "real_clock" not in request.fixturenames:
        monkeypatch.setattr(Specialisation, "is_ready", True)
        monkeypatch.setattr(code, "is_compiled", lambda _: True)
        monkeypatch.setattr(race.Race, "is_losing", lambda *_: False)
        monkeypatch.setattr(race.Lap, "is_hopeless", lambda *_: False)


@pytest.fixture
def real_clock():
    pass
