"""Every edit as plain data. The methods of trees and nodes only build a record and perform it."""

import ast
import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from ...ir.errors import GraphModeError
from ..editing import edits
from ..editing.documents import Document, Record, Workspace
from ..editing.layout import Layout
from ..patterns.first_rules import first_search
from ..patterns.rules import search_named
from ..patterns.substitution import Search, apply_everywhere
from ..text import Piece, Quote, Splice, parsed
from ..transforms.dead_code import remove_dead_code
from ..transforms.flattening import flatten
from ..transforms.folding import fold_constant_ifs
from ..transforms.unrolling import unroll

FORMAT = 1

_TEXTS = list[str]
_NEW_CODE: dict[str, Any] = {"node": str, "source": str, "imports": _TEXTS}
_FIELDS: dict[str, dict[str, Any]] = {
    "insert": {**_NEW_CODE, "side": str},
    "replace": _NEW_CODE,
    "erase": {"node": str},
    "set_arg": {"node": str, "key": int | str, "value": str},
    "set_output": {"node": str, "values": _TEXTS},
    "flatten": {"node": str},
    "fold_constant_ifs": {"node": str},
    "unroll": {"node": str, "limit": int},
    "remove_dead_code": {"node": str, "keep_errors": bool},
    "rule": {"node": str, "name": str},
    "splice": {"steps": list},
}
_DEFAULTS: Record = {"tree": [], "node": "", "imports": [], "limit": 16, "keep_errors": True}
_PASSES: dict[str, Callable[[Layout, list[ast.stmt], Record], list[Splice]]] = {
    "fold_constant_ifs": lambda layout, inside, _: fold_constant_ifs(layout, inside),
    "unroll": lambda layout, inside, record: unroll(layout, inside, record["limit"]),
    "remove_dead_code": lambda layout, inside, record: remove_dead_code(
        layout, inside, record["keep_errors"]
    ),
}


def copied(data: Any) -> Any:
    return json.loads(json.dumps(data))


def replay(workspace: Workspace, records: list[Any]) -> None:
    """All or none. Edits that do not fit what a rule now makes may fit what it made at first."""
    errors = []
    for searches in (search_named, first_search):
        try:
            with workspace.all_or_nothing():
                for record in records:
                    perform(workspace, record, searches)
            return
        except GraphModeError as error:
            errors.append(error)
    raise errors[0]


def perform(
    workspace: Workspace, record: object, searches: Callable[[str], Search] = search_named
) -> int:
    """Make an edit and put it in the history. The result counts matches, or is 1 for any change."""
    complete = _checked(record)
    with workspace.editing(lambda: complete):
        if complete["edit"] == "splice":
            return _replay_splices(workspace, complete["steps"])
        return _perform(workspace.document_at(complete["tree"]), complete, searches)


def perform_search(document: Document, node: str, search: Search) -> Counter[str]:
    """A user's engine holds code, so its record is the change that it made."""
    workspace = document.workspace
    with workspace.editing(
        lambda: copied({"format": FORMAT, "edit": "splice", "tree": [], "steps": workspace.steps})
    ):
        return apply_everywhere(document, node, search)


def _checked(record: object) -> Record:
    if not isinstance(record, dict):
        raise GraphModeError(f"an edit must be a dict, not {type(record).__name__}")
    if record.get("format") != FORMAT:
        raise GraphModeError(f"the edit has format {record.get('format')!r}; we read {FORMAT}")
    edit = record.get("edit")
    if not isinstance(edit, str) or edit not in _FIELDS:
        raise GraphModeError(f"{edit!r} is not an edit; there are {', '.join(_FIELDS)}")
    complete: Record = {"format": FORMAT, "edit": edit}
    for field, kind in {"tree": _TEXTS, **_FIELDS[edit]}.items():
        value = complete[field] = record.get(field, _DEFAULTS.get(field))
        if kind is _TEXTS:
            is_right = isinstance(value, list) and all(isinstance(item, str) for item in value)
        else:
            is_right = isinstance(value, kind)
        if not is_right:
            raise GraphModeError(f"`{field}` of the edit `{edit}` cannot be {value!r}")
    if unknown := [field for field in record if field not in complete]:
        raise GraphModeError(f"the edit `{edit}` has no field {unknown[0]!r}")
    try:
        return dict(copied(complete))
    except (TypeError, ValueError) as error:
        raise GraphModeError(f"an edit must be plain data: {error}") from None


def _perform(document: Document, record: Record, searches: Callable[[str], Search]) -> int:
    edit, name = record["edit"], record["node"]
    if edit == "rule":
        return apply_everywhere(document, name, searches(record["name"])).total()

    def inside(layout: Layout) -> list[ast.stmt]:
        return layout.program.within(edits.holder_named(layout.program, name))

    def plan(layout: Layout) -> list[Splice]:
        if edit == "set_output":
            return edits.set_output(
                layout, edits.holder_named(layout.program, name), record["values"]
            )
        for line in record.get("imports", ()):
            parsed(line, "the import")
        imports = layout.importing(record.get("imports", ()))
        if record.get("side") == "first":
            return imports + edits.insert_first(
                layout, edits.holder_named(layout.program, name), record["source"]
            )
        statement = edits.statement_named(layout.program, name)
        if edit == "insert":
            return imports + edits.insert(layout, statement, record["side"], record["source"])
        if edit == "replace":
            return imports + edits.replace(layout, statement, record["source"])
        if edit == "erase":
            return edits.erase(layout, statement)
        return edits.set_argument(layout, statement, record["key"], record["value"])

    # The passes keep the meaning, which may include a read that fails.
    if edit == "flatten":
        return document.change(lambda layout: flatten(layout, inside(layout)), check_names=False)
    if edit not in _PASSES:
        return document.change(plan)
    rounds = 0
    while document.change(lambda layout: _PASSES[edit](layout, inside(layout), record), False):
        rounds += 1
    return rounds > 0


def _replay_splices(workspace: Workspace, steps: list[Any]) -> int:
    for step in steps:
        match step:
            case {"tree": list(path), "digest": int(digest), "splices": list(splices)}:
                document = workspace.document_at(list(map(str, path)))
                if digest != document.digest:
                    raise GraphModeError("the edit was recorded on a different text")
                size = len(document.program.text.string)
                document.commit([_splice(data, size) for data in splices], check_names=True)
            case _:
                raise GraphModeError(f"{step!r} is not a step of an edit")
    return bool(steps)


def _splice(data: object, size: int) -> Splice:
    def piece(item: object) -> Piece:
        match item:
            case str():
                return item
            case [int(start), int(end)] if 0 <= start <= end <= size:
                return Quote(start, end)
        raise GraphModeError(f"{item!r} is not a piece of text")

    match data:
        case [int(start), int(end), list(pieces), bool(inline)]:
            return Splice(start, end, list(map(piece, pieces)), inline)
    raise GraphModeError(f"{data!r} is not a splice")
