"""Native code leaves before anything goes wrong, and Python carries on as if it had run it all."""

import pytest
from oracle import check


def reasons(result):
    return {reason for _, reason in result.report.exits}


def test_index_error_keeps_earlier_stores_and_variables():
    result = check(
        """
        for i in range(12):
            before = i * 2
            out[i] = before
            after = before + 1
        """,
        "out = np.zeros(8)",
    )
    assert result.error[0] is IndexError
    assert (result.names["before"], result.names["after"]) == (16, 15)
    assert reasons(result) == {"an index is out of bounds"}


def test_error_two_calls_deep_has_every_frame_once():
    result = check(
        """
        def put(values, i):
            values[0] += 1
            values[2 * i] = i
        def fill(values):
            for i in range(values.size):
                put(values, i)
            return values
        same = fill(data)
        """,
        "data = np.zeros(9)",
    )
    assert result.error[2] == [("<module>", 9), ("fill", 7), ("put", 4)]


def test_shape_mismatch_raises_numpys_own_error():
    result = check("a *= 2.0\nc = a + 1\nd = c + b", "a = np.ones((8, 6)); b = np.ones(8)")
    assert "could not be broadcast" in result.error[1]
    assert result.names["c"][0, 0] == 3


def test_integer_grows_past_64_bits_and_the_loop_goes_on():
    result = check(
        """
        total = 1
        for k in range(1, 40):
            total *= k
            seen[k] += 1
        """,
        "seen = np.zeros(40, dtype=int)",
        native=False,
    )
    assert result.names["total"].bit_length() > 64
    assert reasons(result) == {"an integer outgrew 64 bits"}


def test_loop_goes_native_again_after_a_passing_overflow():
    result = check(
        """
        state = 7
        for i in range(200_000):
            scale = 2**62 if i % 50_000 == 9 else 3
            state = (state * scale + i) % 1_000_003
        """
    )
    assert result.report.kernel_calls == 5


@pytest.mark.parametrize("operator", ["/", "//", "%"])
def test_division_by_zero(operator):
    result = check(f"total = 0\nfor i in range(-5, 5):\n    total += 100 {operator} i")
    assert result.error[0] is ZeroDivisionError
    assert reasons(result) == {"division by zero"}


@pytest.mark.parametrize("failing", ["assert i < 7, f'at {i}'", "if i > 6: raise ValueError(i)"])
def test_users_own_checks_cost_nothing_until_they_fail(failing):
    result = check(f"for i in range(9):\n    out[i] += 1\n    {failing}", "out = np.zeros(9)")
    assert result.error[1].endswith("7")


def test_exit_after_a_call_that_wrote_does_not_write_again():
    result = check(
        """
        def bump(counts):
            counts[0] += 1
            return 2**62
        total = 0
        for i in range(3):
            total += bump(counts)
        """,
        "counts = np.zeros(2)",
        native=False,
    )
    assert result.report.kernel_calls
    assert (result.names["total"], result.names["counts"][0]) == (3 * 2**62, 3)


def test_rare_print_leaves_the_rest_of_the_loop_native():
    result = check(
        """
        total = 0.0
        for i in range(30_000):
            for j in range(10):
                if i % 10_000 == 0 and j == 3:
                    print(f"{i}: {total}")
                    continue
                total += j
            else:
                total *= 0.5
        """
    )
    assert len(result.output.splitlines()) == 3
    assert result.report.kernel_calls >= 4


def test_handler_in_the_same_function_sees_the_variables():
    result = check(
        """
        def last_good(values):
            try:
                for i in range(100):
                    current = values[i] * 2
            except IndexError:
                return i, current
        answer = last_good(data)
        """,
        "data = np.arange(7.0)",
        native=False,
    )
    assert result.report.kernel_calls
    assert result.names["answer"] == (7, 12.0)


def test_array_that_was_never_stored_is_there_after_an_error():
    result = check(
        "doubled = a * 2 + 1\nb[0] = 1.0\nlast = b[k]\nc = doubled + last",
        "a = np.arange(9.0); b = np.zeros(9); k = 20",
    )
    assert result.names["doubled"][-1] == 17


def test_huge_allocation_raises_memory_error():
    # More than any address space, since Wine grants whatever fits in one.
    result = check("b = a + 1\nc = np.ones((n, n))\nc[0, 0] = 2", "a = np.ones(9); n = 400_000_000")
    assert issubclass(result.error[0], MemoryError)


def test_region_that_keeps_leaving_is_retired():
    result = check("h = 1\nfor i in range(5000):\n    h = (h * 2**40 + i) % (2**61 - 1)")
    assert result.report.kernel_calls < 20


def test_two_stretches_of_one_run_that_leave_at_the_same_line_each_finish_their_own():
    result = check(
        """
        def f(p, q, x, k):
            y = p * 2
            x[0] += 1
            t = k * k
            q *= 2
        [f(*pair, x, 2**40) for pair in [(x, items), (items, last)]]
        """,
        "x, last, items = np.ones(9), np.ones(9), [1]",
        native=False,
    )
    assert result.report.exits.total() == 2
    assert result.names["last"][0] == 2
