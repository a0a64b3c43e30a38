"""Whole rows of pandas' tables, against pandas."""

# ruff: noqa: E501

import pytest
from oracle import check, run

pd = pytest.importorskip("pandas", minversion="3")  # before it, rows stay in Python

SETUP = """
import pandas as pd
k = np.arange(300)
numbers = pd.DataFrame({"x": k / 4, "n": k, "h": np.float32(k), "two words": k % 3})
mixed = numbers.assign(on=k > 5, text=[f"t{i}" for i in k]).set_index(pd.date_range("2020", periods=300))
whole, labelled = numbers[["n"]] * 2, numbers.set_index(k[::-1] * 2)
r = []
"""


def check_rows(source, table, **options):
    setup = f"{SETUP}df = {table}.copy()"
    got = check(source, setup, **options)
    for name, want in run(source, setup, None).names.items():
        if isinstance(want, pd.DataFrame):
            pd.testing.assert_frame_equal(got.names[name], want, check_exact=True)
        elif isinstance(want, pd.Series):
            pd.testing.assert_series_equal(got.names[name], want, check_exact=True)
            assert list(map(type, got.names[name].array)) == list(map(type, want.array))
        elif isinstance(want, pd.Timestamp | tuple):
            assert repr(got.names[name]) == repr(want)
    return got


@pytest.mark.parametrize("table", ["numbers", "mixed"])
@pytest.mark.parametrize(
    "source",
    [
        "for row in df.itertuples(): r.append((row.x, row.n, row[3], row._4))",
        "for i, row in enumerate(df.itertuples(index=False, name=None)): r.append(row[0] * i)",
        "for label, x, n, *_ in numbers.itertuples(): r.append(label + x * n)",
        "for label, row in df.iterrows(): r.append((row['x'], row.n, row.h))",
        "for i in range(len(df)): row = same = df.iloc[-i]; r.append((row['n'], row.x, df.h.iat[i]))",
        "for i in range(9): row = df.iloc[i]; df.iat[i, 0] = -1.0; r.append(row.x + numbers.n[i])",
    ],
)
def test_compiles(source, table):
    assert not check_rows(source, table).report.exits


@pytest.mark.parametrize("table", ["whole", "labelled"])
def test_labels_and_one_dtype(table):
    check_rows("for label, row in df.iterrows(): r.append((label, row.n))", table)
    check_rows("for row in df.itertuples(): r.append((row.Index, row.n))", table)


@pytest.mark.parametrize("table", ["numbers", "whole"])
@pytest.mark.parametrize(
    "loop", ["i, row in df.iterrows()", "i, row in enumerate(df.itertuples())"]
)
def test_a_loop_sees_its_own_writes_as_in_pandas(loop, table):
    source = f"for {loop}:\n df.at[(i + 1) % 300, 'n'] = i\n r.append(row.n)"
    assert check_rows(source, table, native=False).report.kernel_calls


@pytest.mark.parametrize(
    "source",
    [
        "for row in df.itertuples():\n if row.n % 70 == 3: print(row)\n r.append(1 / (row.n - 290))",
        "for label, row in df.iterrows():\n if row.n % 70 == 3: print(label, row.text, row.name)",
        "for row in df.itertuples(): r.append(row.text)",
        "for row in df.itertuples(nothing=1): pass",
        "for row in df.itertuples(): r.append(row.nothing)",
        "for i in range(305): r.append(df.iloc[i].x)",
        "for i in range(5): r.append(df.iloc[i].size + len(df.size * 'a'))",
    ],
)
def test_what_pandas_must_do(source):
    check_rows(source, "mixed", native=False)
