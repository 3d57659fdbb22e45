"""Makes a picture live: one anywidget that shows its drawing and its controls, and tells Python what is chosen."""

import json
import threading
import zlib
from collections import deque
from typing import Any, Protocol

import anywidget
import ipywidgets
import traitlets

from gpulab.model.errors import Error
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.controls import Change, Control
from gpulab.views.render.geometry import whole_number
from gpulab.views.render.theme import asset, sheet

# A live picture keeps its trace in memory, so older ones go back to being stills.
MOST_LIVE = 32
_recent: deque["Live"] = deque()


class Channel(ipywidgets.Widget):  # type: ignore[misc]
    """Carries a picture's scenes and the learner's choices.

    An anywidget's own model hears nothing more from Python if its script took over two seconds to load, as under
    Run All on a busy machine. A plain widget has no script.
    """

    scene = traitlets.Bytes().tag(sync=True)


class Figure(anywidget.AnyWidget):
    _esm = asset("controls.js") + asset("figure.js")
    _css = sheet() + asset("live.css")
    channel = traitlets.Unicode().tag(sync=True)


class Drawn(Protocol):
    """What a live picture needs of its `Picture`."""

    _canvas: Canvas

    def _controls(self) -> list[Control]: ...
    def _change(self, change: Change) -> Canvas: ...


def pack(canvas: Canvas, **more: Any) -> bytes:
    """All that the browser gets of one drawing."""
    scene = {
        "title": canvas.title,
        "svg": canvas.svg(),
        "spots": [[*box, tip, int(pick is not None)] for box, tip, pick in canvas.spots],
        "links": canvas.links,
        "first": canvas.first_spot,
    }
    return zlib.compress(json.dumps(scene | more, separators=(",", ":")).encode("ascii"), 3)


def _described(control: Control) -> dict[str, Any]:
    """The browser knows a choice by its place among the options."""
    values = [value for _, value in control.options]
    value = (values.index(control.value) if control.value in values else -1) if values else control.value
    plain = {name: getattr(control, name) for name in ("kind", "label", "hint", "width", "keys")}
    numbers = {"limits": list(map(int, control.limits)), "value": int(value) if control.kind == "slider" else value}
    return {**plain, **numbers, "options": [name for name, _ in control.options]}


class Live:
    """The widgets of one picture."""

    def __init__(self, picture: Drawn) -> None:
        self.closed = False
        self._picture = picture
        self._revision = self._answers = 0
        self._lock = threading.Lock()  # a front end may send its messages to a thread of their own
        self._channel = Channel(scene=self._scene())
        self._channel.on_msg(self._heard)
        self.widget = Figure(channel=self._channel.model_id)

    def count_as_shown(self) -> None:
        if self not in _recent:
            _recent.append(self)
        while len(_recent) > MOST_LIVE:
            _recent.popleft().close()

    def close(self) -> None:
        self.closed = True
        for widget in (self.widget.layout, self.widget, self._channel):
            widget.close()

    def _scene(self, trouble: str = "") -> bytes:
        controls = list(map(_described, self._picture._controls()))
        counts = {"revision": self._revision, "answers": self._answers}
        return pack(self._picture._canvas, controls=controls, trouble=trouble, **counts)

    def _heard(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        """Even a message that changes nothing gets an answer: the browser holds a slider's next value for it."""
        with self._lock:
            trouble = ""
            try:
                if change := self._meaning(message):
                    self._picture._change(change)
                    self._revision += 1
            except (Error, ValueError) as error:
                trouble = str(error)
            finally:
                self._answers += 1
                self._channel.scene = self._scene(trouble)

    def _meaning(self, message: dict[str, Any]) -> Change | None:
        """None if it is about a spot or a control that has gone since."""
        if "spot" in message:
            pick = self._picture._canvas.spots[message["spot"]][2] if message["revision"] == self._revision else None
            return pick() if callable(pick) else pick
        for control in self._picture._controls():
            if [control.kind, control.label] == message["control"]:
                least, most, _ = control.limits
                if control.kind == "slider":
                    whole_number(control.label, message["value"], least, 2**31 - 1 if control.stretches else most)
                if not control.options:
                    return control.change(message["value"])
                return next((control.change(each) for _, each in control.options[message["value"] :]), None)
        return None
