"""Moves a warp's values between memory and a Vector. Most accesses are a few runs of neighbours, or a few places."""

from gpulab.sim.engine import vectors
from gpulab.sim.engine.layout import Access, Profile
from gpulab.sim.engine.native import count_lanes, each, native
from gpulab.sim.engine.rows import read_value, write_value
from gpulab.sim.engine.structs import Vector
from gpulab.sim.engine.vectors import longs, previous, spread, where

FEW = 4


@native
def find(access: Access, offsets: Vector, lanes: int, size: int) -> None:
    steps, with_neighbour = offsets - previous(offsets), lanes & lanes << 1
    access.starts = lanes & ~(with_neighbour & (steps == size))
    access.firsts = lanes & ~(with_neighbour & (steps == 0))
    is_unbroken = (lanes + (lanes & -lanes)) & lanes == 0
    access.is_ascending = is_unbroken and with_neighbour & ~(steps - 1 < 1 << 62) == 0


@native
def note(profile: Profile, access: Access) -> None:
    """Count how few equal runs the lanes come in."""
    profile.space, inner = access.region.space, access.lanes << 1
    for kind in range(2):
        breaks = (access.firsts if kind else access.starts) & inner
        if not breaks & 0xFEFEFEFE:
            profile.fits[3 * kind + (2 if breaks & 0x01000100 else 1 if breaks else 0)] += 1


@native
def run_from(start: int, starts: int, lanes: int) -> int:
    """The lanes from this start up to the next."""
    later = starts & -2 << start
    return lanes & -1 << start & ((later & -later) - 1)


@native
def fetch(access: Access, base: int, bits: int, size: int, starts: int) -> Vector:
    """For each lane, element `offset >> bits` of an array of 4 or 8 bytes an element. Other lanes get 0."""
    lanes, offsets, values = access.lanes, access.offsets, spread(0)
    if count_lanes(starts) <= FEW and count_lanes(starts) <= count_lanes(access.firsts):
        for start in each(starts):
            first, run = base + ((offsets[start] >> bits) - start) * size, run_from(start, starts, lanes)
            values = values | (vectors.run_of_ints(first, run) if size == 4 else vectors.run_of_longs(first, run))
    elif count_lanes(access.firsts) <= FEW:
        for start in each(access.firsts):
            place = base + (offsets[start] >> bits) * size
            values = where(lanes & -1 << start, spread(read_value(place, size)), values)
    else:
        places = (longs(offsets.address) >> bits) * size + base
        values = vectors.gather_ints(places, lanes) if size == 4 else vectors.gather_longs(places, lanes)
    return values


@native
def put(access: Access, base: int, bits: int, size: int, values: Vector, lanes: int) -> None:
    """The reverse, for some of the lanes. Of two that share a place, the later wins."""
    offsets, starts = access.offsets, access.starts
    if count_lanes(starts) <= FEW:
        for start in each(starts):
            first, run = base + ((offsets[start] >> bits) - start) * size, run_from(start, starts, lanes)
            if size == 4:
                vectors.put_run_of_ints(first, values, run)
            else:
                vectors.put_run_of_longs(first, values, run)
        return
    scratch = access.scratch
    vectors.put_longs(scratch.address, values, -1)
    for lane in each(lanes):
        write_value(base + (offsets[lane] >> bits) * size, size, scratch[lane])
