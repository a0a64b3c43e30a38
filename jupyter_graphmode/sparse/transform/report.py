"""What `%%sparsify` did, as plain data and as text."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...ops.scipy.sparse.checking import corruption
from ..context import Event, Log, shape_text, size_text
from ..values import storage
from ..values.storage import Matrix, is_sparse
from ..values.structure import structured
from .inference import Inference

_PATTERN_BLOCKS = 32
_PATTERN_SAMPLE = 2**18  # entries


class Source(NamedTuple):
    name: str
    original: str
    rewritten: str
    first_line: int
    origins: list[int]  # for each line of `rewritten`, the line that it stems from


def disagreements(inference: Inference, source: str, shift: int = 0) -> list[Event]:
    return [
        Event("paths", source, line + shift, f"`{name}` is {' or '.join(sorted(formats))} by path")
        for (line, name), formats in inference.disagreements.items()
    ]


def _pattern(matrix: Matrix) -> list[list[float]]:
    """The share of each block that is stored, from a sample if there are many entries."""
    blocks = [min(extent, _PATTERN_BLOCKS) for extent in matrix.shape]
    step = max(1, matrix.nnz // _PATTERN_SAMPLE)
    # One at random from each stretch: a regular stride would meet the same bands in every row.
    chosen = np.arange(0, matrix.nnz - step + 1, step)
    chosen += np.random.default_rng(0).integers(step, size=len(chosen))
    if matrix.format in ("csr", "csc"):
        places = [np.searchsorted(matrix.indptr, chosen, "right") - 1, matrix.indices[chosen]]
        places = places if matrix.format == "csr" else places[::-1]
    else:
        places = [indices[chosen] for indices in matrix.tocoo().coords]
    edges = [
        -(-np.arange(n + 1) * extent // n) for n, extent in zip(blocks, matrix.shape, strict=True)
    ]
    counts = np.histogram2d(places[0], places[1], edges)[0] * step
    shares = np.minimum(counts / np.outer(*(np.diff(one).astype(float) for one in edges)), 1)
    return [[float(f"{share:.2g}") for share in row] for row in shares]


def _variable(name: str, value: Any) -> dict[str, Any]:
    if structured.is_structured(value):
        overlay = value.overlay
        own = {"format": "structured", "bytes": structured.bytes_of(overlay)}
        return _variable(name, overlay.matrix(overlay.values)) | own
    size, sparse = int(value.shape[0]) * int(value.shape[1]), is_sparse(value)
    stored = int(value.nnz if sparse else np.count_nonzero(value))
    return {
        "name": name,
        "format": value.format if sparse else "dense",
        "dtype": str(value.dtype),
        "shape": [int(extent) for extent in value.shape],
        "stored": stored,
        "density": stored / max(size, 1),
        "bytes": storage.bytes_of(value) if sparse else value.nbytes,
        "dense_bytes": size * value.dtype.itemsize,
        "pattern": _pattern(value) if sparse and size else None,
    }


def _is_shown(value: Any) -> bool:
    if structured.is_structured(value):
        return storage.is_storable(value.dtype)
    if is_sparse(value):
        return bool(value.ndim == 2) and not corruption(value)
    return type(value) is np.ndarray and value.ndim == 2 and value.dtype.kind in "biufc"


def summary(
    cell: Source, log: Log, names: Iterable[str], values: Mapping[str, Any]
) -> dict[str, Any]:
    copies = {key: matrix for (key, _), matrix in log.conversions.items()}
    found = {name: copies.get(id(values[name]), values[name]) for name in names if name in values}
    events = sorted(log.events.items(), key=lambda item: (item[0].source != "cell", *item[0][1:3]))
    return {
        "sources": [source._asdict() for source in (cell, *log.helpers.values())],
        "variables": [_variable(name, one) for name, one in found.items() if _is_shown(one)],
        "events": [event._asdict() | {"count": count} for event, count in events],
    }


def as_text(data: Mapping[str, Any]) -> str:
    """The rewritten cell, with all the rest in comments, so that the whole can be pasted."""
    cell, *helpers = data["sources"]
    rows = [("variable", "format", "shape", "density", "bytes", "if dense")]
    for one in data["variables"]:
        sizes = size_text(one["bytes"]), size_text(one["dense_bytes"])
        density = f"{100 * one['density']:.3g}%"
        rows.append((one["name"], one["format"], shape_text(one["shape"]), density, *sizes))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    notes = ["  ".join(map(str.ljust, row, widths)) for row in rows] if rows[1:] else []
    for event in data["events"]:
        place = f"line {event['line']}" + f" in {event['source']}" * (event["source"] != "cell")
        what = {"conversion": "converted ", "densification": "made dense: "}.get(event["kind"], "")
        details = [size_text(event["bytes"])] * bool(event["bytes"])
        details += [f"{event['count']:,} times"] * (event["count"] > 1)
        notes.append(f"{place}: {what}{event['text']}" + f" ({', '.join(details)})" * bool(details))
    for helper in helpers:
        notes += ["", *helper["rewritten"].splitlines()]
    comments = [f"# {line}".rstrip() for line in notes]
    return "\n".join([cell["rewritten"].rstrip(), *[""] * bool(comments), *comments])
