"""Functions of strings, in the Python that compiles. See `models` for the rules."""

from .builtin_models import take


def _stands_at(text: str, wanted: str, start: int) -> bool:
    k = 0
    while k < len(wanted) and take(text, start + k) == take(wanted, k):
        k += 1
    return k == len(wanted)


def find(text: str, wanted: str) -> int:
    for start in range(len(text) - len(wanted) + 1):
        if _stands_at(text, wanted, start):
            return start
    return -1


def contains(text: str, wanted: str) -> bool:
    return find(text, wanted) >= 0


def count(text: str, wanted: str) -> int:
    found = start = 0
    while start + len(wanted) <= len(text):
        is_here = _stands_at(text, wanted, start)
        found += is_here
        start += max(len(wanted), 1) if is_here else 1
    return found


def startswith(text: str, wanted: str) -> bool:
    return len(wanted) <= len(text) and _stands_at(text, wanted, 0)


def endswith(text: str, wanted: str) -> bool:
    return len(wanted) <= len(text) and _stands_at(text, wanted, len(text) - len(wanted))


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
