"""What every show_ function returns."""

import dataclasses
import os
import reprlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpulab.model.notebook import in_notebook
from gpulab.toolchains import disk
from gpulab.toolchains.cache import write_atomically
from gpulab.views.render import editor
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.controls import Change, Control
from gpulab.views.render.errors import ArgumentTypeError, ArgumentValueError, refuse_arrays

if TYPE_CHECKING:
    from gpulab.views.render.live import Live


class Picture:
    """A diagram. As a cell's last line it is live; in a saved notebook it is a still; printed, it is words."""

    def __init__(
        self, draw: Callable[[Any], Canvas], state: Any, controls: Callable[[Any], list[Control]] | None = None
    ) -> None:
        """`state` is a frozen dataclass of all that a control or a click can change.

        The drawing gives the controls. Where they can lead to a state that cannot be drawn, `controls` gives them.
        """
        self._draw, self._controls_of = draw, controls
        self._state = state
        self._canvas = draw(state)
        self._live: Live | None = None

    @property
    def svg(self) -> str:
        """The picture as it stands, as the text of an SVG file. It follows the page's light or dark theme."""
        return self._canvas.svg()

    def save(self, path: str | os.PathLike[str], *, dark: bool = False) -> None:
        """Write the picture as it stands to an SVG file."""
        refuse_arrays(dark=dark)
        if not isinstance(path, str | os.PathLike):
            raise ArgumentTypeError(f'save takes the name of a file, such as "grid.svg", not {reprlib.repr(path)}.')
        target = Path(path)
        if target.suffix.lower() != ".svg":
            raise ArgumentValueError(
                f"Pictures are saved as SVG, so the name must end in .svg: {target.name!r} does not."
            )
        try:
            with disk.guard(target):
                write_atomically(target, self._canvas.svg("dark" if dark else "light").encode("utf-8"))
        except OSError as error:
            raise ArgumentValueError(f"Cannot save as {target}: {error.strerror}. Choose another place.") from None

    @property
    def widget(self) -> Any:
        """The live picture as an ordinary ipywidget, for a layout of your own."""
        return self._enlivened().widget

    def _controls(self) -> list[Control]:
        return self._canvas.controls if self._controls_of is None else self._controls_of(self._state)

    def _change(self, change: Change) -> Canvas:
        """Redraw. If that raises, the last good drawing stays and the next change builds on this one."""
        self._state = dataclasses.replace(self._state, **change)
        self._canvas = self._draw(self._state)
        return self._canvas

    def _enlivened(self) -> "Live":
        from gpulab.views.render.live import Live

        if self._live is None or self._live.closed:
            self._live = Live(self)
        return self._live

    def __repr__(self) -> str:
        return "\n".join(self._canvas.said)

    def _repr_mimebundle_(self, include: Collection[str] | None = None, **_: Any) -> Any:
        """A front end shows the widget while its kernel lives. The SVG is for a saved notebook and an export."""
        bundle = {"text/plain": repr(self)}
        if include and "image/svg+xml" not in include:
            return bundle
        bundle["image/svg+xml"] = self._canvas.svg()
        if not in_notebook():
            return bundle
        live = self._enlivened()
        live.count_as_shown()
        widget, metadata = live.widget._repr_mimebundle_() or ({}, {})
        return widget | bundle, metadata | editor.metadata(self._canvas.editor_marks)
