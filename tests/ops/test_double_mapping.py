"""Arrays that share memory at different addresses."""

from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from oracle import check

from jupyter_graphmode.ops import double_mapping
from jupyter_graphmode.ops.double_mapping import is_mapped_twice

PAGE = 2**16


@pytest.fixture
def mapped(tmp_path):
    def mapping(name, page=0, pages=1, mode="r+"):
        if not (tmp_path / name).exists():
            np.zeros(3 * PAGE, np.uint8).tofile(tmp_path / name)
        return np.asarray(np.memmap(tmp_path / name, np.uint8, mode, page * PAGE, pages * PAGE))

    return mapping


def test_mappings_of_the_same_bytes(mapped):
    head, tail, other = mapped("a", 0, 2), mapped("a", 2), mapped("b")
    assert not any(map(is_mapped_twice, (head, tail, other, head[1:], np.zeros(9)[1:])))
    middle = mapped("a", 1, mode="r")
    assert all(map(is_mapped_twice, (middle, as_strided(head), np.frombuffer(head.data))))
    del middle
    assert not is_mapped_twice(head)


def test_two_readers_are_harmless(mapped):
    assert not any(map(is_mapped_twice, [mapped("a", mode="r"), mapped("a", mode="r")]))


def test_one_block_of_shared_memory_attached_twice():
    made = SharedMemory(create=True, size=80)
    blocks = made, SharedMemory(made.name)
    made.unlink()
    assert [is_mapped_twice(np.ndarray(10, float, one.buf)) for one in blocks] == [False, True]


def test_without_the_table_any_two_mappings_may_be_of_one_file(mapped, monkeypatch, tmp_path):
    monkeypatch.setattr(double_mapping, "_TABLE", tmp_path / "missing")
    assert any(map(is_mapped_twice, [mapped("a"), mapped("b")]))


@pytest.mark.parametrize("calls", [1, 3000], ids=["region", "fast_entry"])
@pytest.mark.parametrize(
    "body", ["for i in range(1, len(x)): y[i] = x[i - 1] + 1", "y[1:] = x[:-1] * 2 + 1"]
)
def test_code_compiled_for_two_files_meets_one(body, calls, tmp_path):
    setup = f"""
        def mapped(name):
            return np.asarray(np.memmap(f"{tmp_path}/{{name}}", float, "r+"))
        for name in "abc":
            np.zeros(300).tofile(f"{tmp_path}/{{name}}")
        pairs = [(mapped("a"), mapped("b"))] * {calls} + [(mapped("c"), mapped("c"))]
        """
    source = f"""
        def carry(x, y):
            {body}
        list(map(carry, *zip(*pairs)))
        result = pairs[-1][1].copy()
        del pairs
        """
    assert check(source, setup, native=False).report.kernel_calls
