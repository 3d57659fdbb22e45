"""Lays a launch's threads out on the page: every block if they fit, or else the grid and one block enlarged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gpulab.views.render import arrays
from gpulab.views.render.arrays import ZOOM_GAP, Ints, Sheet
from gpulab.views.render.canvas import Box, Canvas
from gpulab.views.render.geometry import Geometry, split
from gpulab.views.render.text import width

MOST_BLOCKS, MOST_THREADS = 64, 2048  # to draw them all
NAME_HEIGHT, GAP = 15, 10


@dataclass(frozen=True)
class ThreadMap:
    geometry: Geometry
    overview: list[Sheet]  # of blocks; empty when every block has a tile
    tiles: dict[int, Sheet]  # of threads, by block

    @property
    def extent(self) -> tuple[float, float]:
        return arrays.extent([*self.overview, *self.tiles.values()])

    def moved(self, x: float, y: float) -> "ThreadMap":
        tiles = dict(zip(self.tiles, arrays.moved(list(self.tiles.values()), x, y), strict=True))
        return ThreadMap(self.geometry, arrays.moved(self.overview, x, y), tiles)

    def __iter__(self) -> Iterator[tuple[Sheet, Ints]]:
        """Each tile, with the numbers of its threads."""
        for block, sheet in self.tiles.items():
            yield sheet, block * self.geometry.per_block + np.arange(self.geometry.per_block)

    def box(self, thread: int) -> Box | None:
        block, within = divmod(thread, self.geometry.per_block)
        return self.tiles[block].boxes[within] if block in self.tiles else None

    def blocks_name(self, sheet: Sheet, cell: int) -> str:
        """What a cell of the overview stands for."""
        first = self.geometry.block_name(int(sheet.firsts[cell]))
        return first if sheet.exact else f"{sheet.sizes[cell]:,} {self.geometry.words.block}s, from {first}"

    def draw_frames(self, canvas: Canvas) -> None:
        """Name each tile, and join an enlarged block to its place in the grid."""
        geometry = self.geometry
        arrays.draw_zooms(canvas, self.overview)
        longest = width(geometry.block_name(geometry.blocks - 1), 10.5)
        for block, tile in self.tiles.items():
            frame = tile.frame
            if self.overview:
                last = self.overview[-1]
                arrays.draw_zoom(canvas, last.boxes[int(last.cells(block))], last.frame, frame)
                canvas.caption(frame.x, frame.bottom + 14, geometry.block_name(block), size=10.5)
            else:
                short = geometry.written(split(block, geometry.grid)).replace(" ", "")
                name = geometry.block_name(block) if longest < frame.width + GAP else short
                if width(name, 10.5) < frame.width + GAP:
                    canvas.caption(frame.x, frame.y - 4, name, size=10.5)
            canvas.rect(frame.grown(1), "hollow edge-soft", 2)


def every_block(geometry: Geometry, room: float, tall: float, smallest: int, largest: int = 26) -> ThreadMap | None:
    """All the threads, as large as will fit, or None."""
    if geometry.blocks > MOST_BLOCKS or geometry.threads > MOST_THREADS:
        return None
    across, down, _ = geometry.grid
    for cell in range(largest, smallest - 1, -1):
        tile = arrays.whole(geometry.block[::-1], cell, (room + GAP) / across - GAP)
        pitch_x, pitch_y = tile.frame.width + GAP, tile.frame.height + GAP + NAME_HEIGHT - 4
        fitting = int((room + GAP) // pitch_x)
        in_line = geometry.blocks == across  # a 1-D grid may wrap
        would_fit = across * (tile.wrap * 16 + GAP) - GAP <= room  # in one line, at a size that can still be read
        if fitting < (1 if in_line and not would_fit else across):
            continue
        layers = max(1, int((room + 3 * GAP) // (across * pitch_x + 2 * GAP)))
        tiles = {}
        for block in range(geometry.blocks):
            x, y, z = (block % fitting, block // fitting, 0) if in_line else split(block, geometry.grid)
            left = x * pitch_x + z % layers * (across * pitch_x + 2 * GAP)
            tiles[block] = replace(tile, x=left, y=NAME_HEIGHT + y * pitch_y + z // layers * (down * pitch_y + GAP))
        found = ThreadMap(geometry, [], tiles)
        if found.extent[1] <= tall:
            return found
    return None


def one_block(geometry: Geometry, block: int, room: float, tall: float) -> ThreadMap:
    """The grid of blocks, and the threads of one."""
    if geometry.blocks == geometry.grid[0]:
        overview = arrays.chain((geometry.blocks,), block, room, largest=20, most=64)
        left, top = 0.0, arrays.extent(overview)[1] + ZOOM_GAP
    else:
        overview = arrays.chain(geometry.grid[::-1], block, room * 0.6, tall, largest=24, most=256)
        left, top = arrays.extent(overview)[0] + 2 * ZOOM_GAP, 0.0
    room -= left
    fits = (arrays.whole(geometry.block[::-1], cell, room) for cell in range(22, 4, -1))
    tile = next((sheet for sheet in fits if sheet.frame.width <= room and sheet.frame.height <= tall), None)
    if tile is None:  # a very thin block is wrapped, a warp to a line
        tile = arrays.whole((geometry.per_block,), 7, room)
    return ThreadMap(geometry, overview, {block: replace(tile, x=left, y=top)})
