"""Draws that take a loop, written in the Python that compiles. See `models` for the rules."""

import math
from typing import Any

import numpy as np

Items = Any
Owner = Any


def item_of(population: Items, position: int) -> Any:
    """`population[position]`, of a range too. A primitive."""


def position_up_to(owner: Owner, last: int) -> Any:
    """NumPy's `random_interval`. A primitive."""


def shuffle_as_numpy(owner: Owner, items: Items) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = position_up_to(owner, last)
        items[last], items[other] = items[other], items[last]


def binomial_by_inversion(owner: Owner, trials: int, chance: float) -> int:
    """Counts the rarer outcome, by walking up its distribution."""
    rare = chance if chance <= 0.5 else 1.0 - chance
    common, mean = 1.0 - rare, trials * rare
    if trials < 0 or not 0 <= chance <= 1 or mean > 30.0:
        raise ValueError
    of_none = math.exp(trials * math.log(common))
    most = int(min(float(trials), mean + 10.0 * math.sqrt(mean * common + 1)))
    count, mass, left = 0, of_none, owner.random()
    while left > mass:
        count += 1
        if count > most:
            count, mass, left = 0, of_none, owner.random()
        else:
            left -= mass
            mass = (trials - count + 1) * rare * mass / (count * common)
    return count if chance <= 0.5 else trials - count


def shuffle(owner: Owner, items: Items) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = owner.randrange(last + 1)
        items[last], items[other] = items[other], items[last]


def sample(owner: Owner, population: Items, count: int) -> Any:
    """CPython swaps in a pool or rejects repeats, by which takes it less memory."""
    size, set_room = len(population), int(count > 5)
    if count < 0 or count > size:
        raise ValueError
    while 0 < set_room < 3 * count:
        set_room *= 4
    chosen = []
    if size <= 21 + set_room:
        pool = list(range(size))
        for left in range(size, size - count, -1):
            place = owner.randrange(left)
            chosen.append(item_of(population, pool[place]))
            pool[place] = pool[left - 1]
    else:
        seen: dict[int, None] = {}
        while len(chosen) < count:
            place = owner.randrange(size)
            if place not in seen:
                seen[place] = None
                chosen.append(item_of(population, place))
    return chosen


def even_choices(owner: Owner, population: Items, count: int) -> Any:
    size = len(population)
    return [item_of(population, math.floor(owner.random() * size)) for _ in range(count)]


def running_totals(weights: Items) -> Any:
    totals = [weights[0]]
    for k in range(1, len(weights)):
        totals.append(totals[-1] + weights[k])
    return totals


def weighted_choices(owner: Owner, population: Items, totals: Items, count: int) -> Any:
    whole = totals[-1] + 0.0
    if len(totals) != len(population) or not 0 < whole < math.inf:
        raise ValueError
    chosen = []
    for _ in range(count):
        wanted, low, high = owner.random() * whole, 0, len(totals) - 1
        while low < high:
            middle = (low + high) // 2
            if wanted < totals[middle]:
                high = middle
            else:
                low = middle + 1
        chosen.append(item_of(population, low))
    return chosen


def _sum_of_chances(size: int, chances: Items) -> float:
    """NumPy allows it more slack, which is left to it."""
    whole = 0.0
    for chance in chances:
        if not chance >= 0:
            raise ValueError
        whole += float(chance)
    if len(chances) != size or not abs(whole - 1) < 1e-9:
        raise ValueError
    return whole


def weighted_position(owner: Owner, size: int, chances: Items) -> int:
    """NumPy's `choice` with `p`."""
    whole = _sum_of_chances(size, chances)
    wanted, position, running = owner.random(), 0, float(chances[0])
    while running / whole <= wanted:
        position += 1
        running += float(chances[position])
    return position


def weighted_positions(owner: Owner, size: int, chances: Items, places: Items) -> None:
    whole, totals, running = _sum_of_chances(size, chances), np.empty(size), 0.0
    for k in range(size):
        running += float(chances[k])
        totals[k] = running / whole
    for k in range(len(places)):
        places[k] = np.searchsorted(totals, owner.random(), side="right")


def distinct_positions(owner: Owner, size: int, count: int) -> Any:
    """Floyd's sampling, and then a shuffle, as `Generator` has it."""
    places = np.empty(count, np.int64)
    for k in range(count):
        last = size - count + k
        drawn = places[k] = owner.integers(last, endpoint=True)
        for earlier in range(k):
            if places[earlier] == drawn:
                places[k] = last
    for last in range(count - 1, 0, -1):
        other = owner.integers(last, endpoint=True)
        places[last], places[other] = places[other], places[last]
    return places


def _small_gamma(owner: Owner, shape: float) -> float:
    """By rejection from a power law with an exponential tail."""
    x, bound = 1.0, 0.0
    while x > bound:
        u, wait = owner.random(), owner.standard_exponential()
        excess = 0.0 if u <= 1 - shape else -math.log((1 - u) / shape)
        x = math.pow(u if u <= 1 - shape else 1 - shape + shape * excess, 1 / shape)
        bound = wait + excess
    return x


def legacy_gamma(owner: Owner, shape: float) -> Any:
    """Above a shape of 1, Marsaglia and Tsang's cube of a normal variate."""
    if not 0 < shape < math.inf:
        raise ValueError
    if shape <= 1:
        return _small_gamma(owner, shape) if shape < 1 else owner.standard_exponential()
    mode, cube, is_accepted = shape - 1 / 3, 0.0, False
    spread = 1 / math.sqrt(9 * mode)
    while not is_accepted:
        x = owner.standard_normal()
        root = 1 + spread * x
        if root > 0:
            cube, u = root * root * root, owner.random()
            is_accepted = u < 1 - 0.0331 * (x * x) * (x * x) or (
                math.log(u) < 0.5 * x * x + mode * (1 - cube + math.log(cube))
            )
    return mode * cube


def legacy_beta(owner: Owner, a: float, b: float) -> Any:
    """Johnk's method for small shapes, and otherwise a ratio of gamma variates."""
    if not (a > 0 and b > 0):
        raise ValueError
    x = y = 1.0
    if a > 1 or b > 1:
        x, y = legacy_gamma(owner, a), legacy_gamma(owner, b)
    while a <= 1 and b <= 1 and x + y > 1:
        x, y = math.pow(owner.random(), 1 / a), math.pow(owner.random(), 1 / b)
    return x / (x + y)
