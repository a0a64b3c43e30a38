"""Each remedy that a refusal names is applied, and then the loop must compile.

A case is a loop's body with `«before»«after»` where the remedy changes it. What follows a `---`
goes before the loop, and may have such changes too.
"""

import re
import textwrap

import pytest
from oracle import prepared, registered

from jupyter_graphmode.frontend.analysis.scopes import FrameLayout
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.infer.survey import advice
from jupyter_graphmode.runtime.native.specialisation import Specialisation

SETUP = """
import array, cmath, collections, contextlib, copy, decimal, functools, json, random
import pandas as pd
v, M, t, k = np.ones(40), np.ones((40, 40)), 0.0, np.arange(40)
numbers, rng = [1.0, 2.0, 3.0], np.random.default_rng(0)
class Box: pass
"""
CASES = {
    "call it in a loop of its own": "t += «len(json.dumps(i))»«sizes[i]» --- sizes = [1] * 9",
    "do that before or after the loop": "t += «float(cent)»«rate» --- "
    "cent = decimal.Decimal(1); rate = float(cent)",
    "write `a[:] = a @ b`": "«M @= M»«M[:] = M @ M»",
    "give it a NumPy array": "t += np.roll(«t»«v», 1).sum()",
    "make it an array first": "w = rng.normal(«[1.0] * i»«np.array([1.0] * i)»)",
    "use numbers or NumPy arrays": "w = v * «cent»«0.01» --- cent = decimal.Decimal(1)",
    "use a plain `ndarray`": "t += (m * 2).sum() --- m = «np.ma.array(v)»«v»",
    "convert it with `.astype(np.float64)`": "t += (s * 2).sum() --- "
    "s = v.astype('>f8')«»«.astype(np.float64)»",
    "use bool, an integer dtype": "t += (h * 2).sum() --- h = v.astype(«'f2'»«'f4'»)",
    "use a copy of it": "w += 1 --- "
    "w = np.lib.stride_tricks.as_strided(v, (9, 9), (8, 8))«»«.copy()»",
    "use a `.copy()` of it": "w = np.tile(M.T«»«.copy()», 2)",
    "use a float, if it need not be exact": "big += i --- big = «2**70»«2.0**70»",
    "use a number": "w = «np.zeros(())»«0.0»",
    "use `np.zeros_like`": "w = «v.imag»«np.zeros_like(v)»",
    "use `.astype`": "w = «np.arange(0.0, 9.0, dtype=int)»«np.arange(0.0, 9.0).astype(int)»",
    "use int64": "t += v[j].sum() --- j = k.astype(«'u8'»«'i8'»)",
    "slice first": "w = «v[None][1:, None]»«v[1:][None]»",
    "use `np.asarray`": "w = «np.array(v, copy=False)»«np.asarray(v)»",
    "use floats": "w = k ** «k»«(k * 1.0)»",
    "use `*`": "w = «np.dot(v, t)»«v * t»",
    "use `np.vdot`": "t = «np.tensordot(M, M)»«np.vdot(M, M)»",
    "copy it first": "w = M[:i, ::3]«»«.copy()».reshape(-1, 2)",
    "give an axis": "w = np.roll(M, 1«»«, axis=0»)",
    "give an output array as `out=`": "np.maximum(v, t, «v»«out=v»)",
    "convert them to integers": "w = (v > 0)«»«.astype(int)» ** «(v > 1)»«2»",
    "write it as a loop": "«w = np.arctan2.accumulate(v)»"
    "«for j in range(1, 9): v[j] = np.arctan2(v[j - 1], v[j])»",
    "use `not`": "flag = «~»«not »(i > 3)",
    "use `int`": "t += «round»«int»(k[i])",
    "use `cmath.exp` and `cmath.log`": "z = «2j ** (i * 1j)»«cmath.exp(i * 1j * cmath.log(2j))»",
    "use `.any()` or `.all()`": "if (v > i)«»«.any()»: t += 1",
    "use `==`": "if t «is»«==» t: t += 1",
    "use a tuple": "a, b = «pair»«(1, 2)» --- pair = Box()",
    "use a dot": "t += «getattr(v, 'size')»«v.size»",
    "use the variable by its name": "t += «names['t']»«t» --- names = globals()",
    "give the step to `range`": "for j in «range(9)[::2]»«range(0, 9, 2)»: t += j",
    "loop over a range, a list or a NumPy array": "for x in «data»«numbers»: t += x --- "
    "data = memoryview(b'abc')",
    "loop over a `list` of it": "for x in «table»«list(table)»: del table[x] --- "
    "table = {1: 2, 3: 4}",
    "use `extend`": "«numbers += v»«numbers.extend(v)»",
    "make it a list": "v[:3] = «range(3)»«list(range(3))»",
    "return a list": "for x in down(i): t += x --- "
    "def down(n):\n    «for j in range(n): yield from down(j)»"
    "«return [x for j in range(n) for x in down(j)] + [n]»",
    "use `functools.cache`": "t += f(i) --- "
    "f = «functools.lru_cache(9)»«functools.cache»(lambda n: n + 1)",
    "pass by position": "t += f(«n=»«»i) --- f = functools.cache(lambda n: n + 1)",
    "name the arguments": "t += f(«**named»«n=1») --- "
    "f = lambda n: n; named = collections.ChainMap({'n': 1})",
    "use a list or a dict": "for one in «{Box(), Box()}»«[Box(), Box()]»: t += 1",
    "use a local variable in the loop": "«own.total»«total» = t --- "
    "class Own:\n    def __setattr__(self, name, value): pass\nown = Own()",
    "define it before the loop": "«f = make(i)»«»\nt += f() --- "
    "def make(n): return lambda: n\n«»«f = make(1)»",
    "import it before the loop": "import «tabnanny»«json» as module",
    "put it round the loop": "«with np.errstate(all='warn'): »«»t += 1",
    "put the `with` round the loop": "«with np.errstate(all='ignore'):\n    »«»if i > 3: break",
    "write it in square brackets": "g = «((y := x) for x in v)»«[(y := x) for x in v]»",
    "use `if`": "«match {'a': i}:\n    case {'a': 3, **rest}: t += 1»«if i == 3: t += 1»",
    "return it instead": "t += 1\n«»«t = »bump() --- "
    "def bump():\n    «global t\n    t += 1»«return t + 1»",
    "use an array or a list": "rng.shuffle(«queue»«numbers») --- "
    "queue = collections.deque(numbers)",
    "use `np.random.default_rng`": "t += draws.random() --- "
    "draws = «np.random.Generator(type('Own', (np.random.PCG64,), {})())»«rng»",
    "use `.iat` or `.iloc`": "t += column«.at»«.iat»[i] --- "
    "column = pd.Series(v, index=k[::-1] * k)",
    "take its elements one by one": "t += «table.loc[i][0]»«table.iat[i, 0]» --- "
    "table = pd.DataFrame(M)",
    "copy each array": "w = «copy.deepcopy((v, M))»«v.copy(), M.copy()»",
}


def declined(case, which):
    text = re.sub("«([^»]*)»«([^»]*)»", lambda match: match[which], case)
    body, _, setup = text.partition(" --- ")
    tree, filename = registered(f"pass\nfor i in range(9):\n{textwrap.indent(body, '    ')}")
    variables = Variables(FrameLayout(filename), prepared(SETUP + setup), {}, {})
    return Specialisation(tree.body, None, variables).declined


@pytest.mark.parametrize("remedy", CASES)
def test_remedy_works(remedy):
    refusal = declined(CASES[remedy], 1)
    assert refusal and f"; {remedy}" in advice(refusal)
    assert not declined(CASES[remedy], 2)
