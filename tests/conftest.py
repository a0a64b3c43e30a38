import os
import signal

import pytest

from jupyter_graphmode.runtime import faults

faults.raise_faults = True
# A shell's background job ignores interrupts, and some tests wait for one.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    """An empty cache, unless whoever runs the tests has chosen one."""
    with pytest.MonkeyPatch.context() as patch:
        if "GRAPHMODE_CACHE_DIR" not in os.environ:
            patch.setenv("GRAPHMODE_CACHE_DIR", str(tmp_path_factory.mktemp("kernels")))
        yield
