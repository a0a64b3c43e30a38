"""The inspector's widget. Its state is only what a saved notebook needs; the rest is messages."""

import functools
import hashlib
import json
from importlib import resources
from typing import Any

from anywidget import AnyWidget
from traitlets import Int, Unicode

from ..inspector import FORMAT, Data
from ..inspector.inspection import Inspection
from ..ir.errors import GraphModeError


@functools.cache
def _script(name: str) -> str:
    return (resources.files(__package__) / "static" / f"{name}.js").read_text(encoding="utf-8")


@functools.cache
def _script_id() -> str:
    return hashlib.sha256(_script("inspector").encode()).hexdigest()[:12]


class InspectorWidget(AnyWidget):
    # Each saved widget holds its module, so this one only fetches the views when they are opened.
    _esm = _script("loader")

    format = Int(FORMAT).tag(sync=True)
    script = Unicode().tag(sync=True)
    html = Unicode().tag(sync=True)
    view = Unicode().tag(sync=True)

    def __init__(self, inspection: Inspection, html: str, view: str) -> None:
        super().__init__(script=_script_id(), html=html, view=view)
        self._inspection = inspection
        self.on_msg(self._reply)

    def _reply(self, _: object, question: Data, buffers: Any) -> None:
        try:
            is_for_script = question.get("ask") == "script"
            answer = _script("inspector") if is_for_script else self._inspection.answer(question)
            # As a buffer, since the kernel walks any other content in Python to clean it.
            self.send({"id": question.get("id")}, [json.dumps(answer).encode()])
        except (Exception, KeyboardInterrupt) as error:  # or only the kernel's log would have it
            is_ours = isinstance(error, GraphModeError)
            message = str(error) if is_ours else f"{type(error).__name__}: {error}"
            self.send({"id": question.get("id"), "error": message})
