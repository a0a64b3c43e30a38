"""Functions of strings, in the Python that compiles. See `models` for the rules."""

from typing import Any

from .builtin_models import blank, initialise, picked, take


def _stands_at(text: str, wanted: str, start: int) -> bool:
    k = 0
    while k < len(wanted) and take(text, start + k) == take(wanted, k):
        k += 1
    return k == len(wanted)


def _bounds(text: str, start: int | None, end: int | None) -> tuple[int, int]:
    """As for a slice, except that a start beyond the end stays there."""
    first = 0 if start is None else max(start + len(text), 0) if start < 0 else start
    last = len(text) if end is None else max(end + len(text), 0) if end < 0 else end
    return first, min(last, len(text))


def find(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> int:
    first, last = _bounds(text, start, end)
    for place in range(first, last - len(wanted) + 1):
        if _stands_at(text, wanted, place):
            return place
    return -1


def rfind(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> int:
    first, last = _bounds(text, start, end)
    for place in range(last - len(wanted), first - 1, -1):
        if _stands_at(text, wanted, place):
            return place
    return -1


def contains(text: str, wanted: str) -> bool:
    return find(text, wanted) >= 0


def count(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> int:
    found, (place, last) = 0, _bounds(text, start, end)
    while place <= last - len(wanted):
        is_here = _stands_at(text, wanted, place)
        found += is_here
        place += max(len(wanted), 1) if is_here else 1
    return found


def startswith(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> bool:
    first, last = _bounds(text, start, end)
    return first <= last - len(wanted) and _stands_at(text, wanted, first)


def endswith(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> bool:
    first, last = _bounds(text, start, end)
    return first <= last - len(wanted) and _stands_at(text, wanted, last - len(wanted))


def index(text: str, wanted: str, start: int | None = None, end: int | None = None, /) -> int:
    place = find(text, wanted, start, end)
    if place < 0:
        raise ValueError
    return place


def _code(character: str) -> int:
    """Unicode's tables are left to Python."""
    if ord(character) >= 128:
        raise ValueError
    return ord(character)


def _is_space(code: int) -> bool:
    return 9 <= code <= 13 or 28 <= code <= 32


def _shifted(text: str, first: str, last: str, shift: int) -> Any:
    made = blank(text, len(text))
    for k in range(len(text)):
        code = _code(take(text, k))
        initialise(made, k, chr(code + shift * (ord(first) <= code <= ord(last))))
    return made


def lower(text: str, /) -> Any:
    return _shifted(text, "A", "Z", 32)


def upper(text: str, /) -> Any:
    return _shifted(text, "a", "z", -32)


_DIGIT, _LOWER, _UPPER, _SPACE, _OTHER = 1, 2, 4, 8, 16


def _classes(text: str) -> int:
    """A bit for each class of character that it has."""
    found = 0
    for character in text:
        code = _code(character)
        own = (48 <= code <= 57) * _DIGIT + (97 <= code <= 122) * _LOWER
        found |= own + (65 <= code <= 90) * _UPPER + _is_space(code) * _SPACE or _OTHER
    return found


def isdigit(text: str, /) -> bool:
    return _classes(text) == _DIGIT


def isspace(text: str, /) -> bool:
    return _classes(text) == _SPACE


def isalpha(text: str, /) -> bool:
    return _classes(text) in (_LOWER, _UPPER, _LOWER + _UPPER)


def isalnum(text: str, /) -> bool:
    return 0 < _classes(text) < _SPACE


def islower(text: str, /) -> bool:
    return _classes(text) & (_LOWER + _UPPER) == _LOWER


def isupper(text: str, /) -> bool:
    return _classes(text) & (_LOWER + _UPPER) == _UPPER


def _is_among(character: str, unwanted: str | None) -> bool:
    return _is_space(_code(character)) if unwanted is None else character in unwanted


def _stripped(text: str, unwanted: str | None, at_start: bool, at_end: bool) -> Any:
    start, stop = 0, len(text)
    while at_start and start < stop and _is_among(take(text, start), unwanted):
        start += 1
    while at_end and start < stop and _is_among(take(text, stop - 1), unwanted):
        stop -= 1
    return picked(text, start, 1, stop - start)


def strip(text: str, chars: str | None = None, /) -> Any:
    return _stripped(text, chars, True, True)


def lstrip(text: str, chars: str | None = None, /) -> Any:
    return _stripped(text, chars, True, False)


def rstrip(text: str, chars: str | None = None, /) -> Any:
    return _stripped(text, chars, False, True)


def _is_gap(text: str, sep: str | None, start: int) -> bool:
    if sep is None:
        return _is_space(_code(take(text, start)))
    return start + len(sep) <= len(text) and _stands_at(text, sep, start)


def split(text: str, sep: str | None = None, /) -> Any:
    gap = 1 if sep is None else len(sep)
    if not gap:
        raise ValueError
    parts, start, k = [], 0, 0
    while k <= len(text):
        if k == len(text) or _is_gap(text, sep, k):
            if sep is not None or k > start:
                parts.append(picked(text, start, 1, k - start))
            start = k = k + gap
        else:
            k += 1
    return parts


def replace(text: str, old: str, new: str, /) -> str:
    return new.join(split(text, old))


def decimal(number: int) -> str:
    rest = abs(number)
    characters = [chr(48 + rest % 10)]
    while rest >= 10:
        rest //= 10
        characters.append(chr(48 + rest % 10))
    if number < 0:
        characters.append("-")
    characters.reverse()
    return "".join(characters)


def number_in(text: str) -> int:
    if not text:
        raise ValueError
    number = 0
    for character in text:
        number = 10 * number + int(character)
    return number


SEARCHES: tuple[Any, ...] = (count, endswith, find, index, rfind, startswith)
METHODS: tuple[Any, ...] = (lower, upper, replace, split)
METHODS += (strip, lstrip, rstrip, isalnum, isalpha, isdigit, islower, isspace, isupper)
