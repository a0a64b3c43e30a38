"""Sets with operands that are no sets, in the Python that compiles. See `builtin_models`."""

from typing import Any

from .builtin_models import Items


def add(table: Items, key: Any) -> None:
    """`table.add(key)`, also for a frozenset that nothing has seen yet."""


def discard(table: Items, key: Any) -> None:
    """Likewise."""


def add_all(table: Items, items: Items) -> None:
    for item in items:
        add(table, item)


def discard_all(table: Items, items: Items) -> None:
    for item in items:
        discard(table, item)


def toggle_all(table: Items, items: Items) -> None:
    for item in items:
        if item in table:
            discard(table, item)
        else:
            add(table, item)


def add_common(made: Items, table: Items, items: Items) -> None:
    for item in items:
        if item in table:
            add(made, item)
            if len(made) >= len(table):
                break


def add_others(made: Items, table: Items, unwanted: Items) -> None:
    for item in table:
        if item not in unwanted:
            add(made, item)


def has_all(table: Items, items: Items) -> bool:
    for item in items:  # noqa: SIM110
        if item not in table:
            return False
    return True


def has_none(table: Items, items: Items) -> bool:
    for item in items:  # noqa: SIM110
        if item in table:
            return False
    return True
