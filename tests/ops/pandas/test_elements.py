"""Loops over the rows of pandas' tables, against pandas."""

# ruff: noqa: E501

import pytest
from emulator import emulated
from oracle import check, run

pd = pytest.importorskip("pandas")

SETUP = """
import pandas as pd
df = pd.DataFrame({"x": np.arange(9.0), "y": np.ones(9), "n": np.arange(9), "on": [True] * 9})
df["name"], df[7] = list("abcdefghi"), np.float32(0.5)
late, dated = df.iloc[3:].copy(), df.set_index(pd.date_range("2020", periods=9)).copy()
s, r, key = df["x"] * 2, [], "y"
"""


def check_tables(source, **options):
    with emulated():
        got = check(source, SETUP, **options)
    for name, table in run(source, SETUP, None).names.items():
        if isinstance(table, pd.DataFrame):
            pd.testing.assert_frame_equal(got.names[name], table, check_exact=True)
        elif isinstance(table, pd.Series):
            pd.testing.assert_series_equal(got.names[name], table, check_exact=True)
    return got


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(len(df)): r.append((df['x'][i], df[key].iloc[-i], df.at[i, 'n'], df[7][i]))",
        "for i in range(len(s)): r.append((s[i], s.iat[i], s.loc[i], df.loc[i, 'on'], df.iat[i, -4]))",
        "for i in range(3, 9): r.append(late['x'][i] + late.iloc[i - 3, 0] + dated['n'].iat[i])",
        "for i in range(1, 9): df.at[i, 'x'] += df['x'][i - 1]; df.loc[i, 'y'] = i",
        "for i in range(9): df.iat[i, 2] = -i; df.at[i, 'on'] = i > 3; r.append(df['n'][0])",
        "for i in range(12): df.at[i, 'x'] = 1.5",
        "for i in range(8, -5, -1): r.append(late['x'][i])",
        "for i in range(12): r.append(df['x'].iloc[i])",
        "for i in range(9): df.at[i, 'x'] = 2**52 * i + 1",
        "def f(t, i): return t.at[i, 'x'] / (i - 4 + t.at[i, 'n'] // 9)\nfor i in range(9): t = df; r.append(f(t, i))",
    ],
)
def test_compiles(source):
    assert check_tables(source, native=False).report.kernel_calls


def test_a_table_that_shares_its_memory_keeps_its_values():
    source = "other, column = df[['x', 'y']], df['x']\nfor i in range(9): df.at[i, 'x'] = -1.0"
    kept = check_tables(source, native=False).names["column"][3]
    assert kept == (3 if pd.__version__ >= "3" else -1)  # which copies on write


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(9): df.at[i, 'n'] = i / 2",
        "for i in range(9): df.at[i, 'x'] = i > 2",
        "for i in range(9): df.at[i, 'new'] = 1.0",
        "for i in range(9): r.append(df['name'][i])",
        "for i in range(9): r.append(dated['x'][i])",
        "for i in range(9): r.append(df['x'][i > 3])",
        "for i in range(3): c = df['x']; df.at[i, 'x'] = 9.0; r.append(c[i])",
        "for i in range(3): r.append(np.sum(s) + (s + i)[0] + max(s))",
    ],
)
def test_what_pandas_must_do(source):
    assert check_tables(source, native=False).report.refusals
