"""One matrix product for every shape and type. codegen/matrices/fragments.py says which lane holds which element.

The elements are laid out as float64 matrices. That holds each product exactly, and any sum of integers.
"""

from gpulab.sim.engine.checks import uninitialized, uses
from gpulab.sim.engine.layout import ALL_LANES, MATRIX_ROOM, Fragment, Machine, Product, Warp
from gpulab.sim.engine.native import call, each, fill, native
from gpulab.sim.engine.rows import get_row
from gpulab.sim.engine.structs import Longs, Vector
from gpulab.sim.engine.vectors import (
    gather_longs,
    longs,
    multiply_add,
    put_ints,
    put_longs,
    put_run_of_longs,
    run_of_longs,
    spread,
    where,
)

A, B, C, D = range(4)
MINUS_ONE = -(0x401 << 52)  # as a float64


@native
def matrix(machine: Machine, which: int) -> Longs:
    return Longs(machine.matrices.address + 8 * MATRIX_ROOM * which)


@native
def per_register(fragment: Fragment) -> int:
    return 8 * fragment.width // fragment.bits


@native
def convert(machine: Machine, fragment: Fragment, values: Vector) -> Longs:
    """In scratch memory: one row, and after it the table that names it as both operands."""
    row = machine.access.scratch
    row[32] = row[33] = 0
    put_longs(row.address, values, -1)
    call(fragment.convert, row.address, row.address + 8 * 32, ALL_LANES)
    return row


@native
def unpack(machine: Machine, warp: Warp, fragment: Fragment, to: Longs, lanes: int) -> None:
    bits, places = fragment.bits, fragment.places
    for register in range(fragment.count):
        packed = where(lanes, get_row(warp, fragment.rows[register], fragment.width), spread(0))
        for part in range(per_register(fragment)):
            element = packed << 64 - bits * (part + 1) >> 64 - bits
            values = convert(machine, fragment, element if fragment.signed else element & (2 << bits - 1) - 1)
            for lane in range(32):
                to[places[lane]] = values[lane]
            places = Longs(places.address + 8 * 32)


@native
def pack(machine: Machine, warp: Warp, fragment: Fragment, source: Longs, lanes: int) -> None:
    bits, places = fragment.bits, fragment.places.address
    for register in range(fragment.count):
        packed = spread(0)
        for part in range(per_register(fragment)):
            values = convert(machine, fragment, gather_longs(longs(places) * 8 + source.address, -1))
            packed = packed | (longs(values.address) & (2 << bits - 1) - 1) << bits * part
            places += 8 * 32
        if fragment.width == 8:
            put_longs(warp.registers + fragment.rows[register], packed, lanes)
        else:
            put_ints(warp.registers + fragment.rows[register], packed, lanes)


@native
def directed(product: Product, rows: Longs, left: Vector, right: Vector, total: Vector) -> Vector:
    put_longs(rows.address, total, -1)
    put_longs(rows.address + 256, left, -1)
    put_longs(rows.address + 512, right, -1)
    rows[96], rows[97], rows[98], rows[99] = 0, 256, 512, 0
    call(product.directed, rows.address, rows.address + 8 * 96, ALL_LANES)
    return longs(rows.address)


@native
def accumulate(product: Product, a: Longs, b: Longs, c: Longs, spare: Longs) -> None:
    """A row of c at a time."""
    n, k, columns = product.n, product.k, (1 << product.n) - 1
    for row in range(product.m):
        total = run_of_longs(c.address + 8 * n * row, columns)
        for step in range(k):
            left, right = spread(a[k * row + step]), run_of_longs(b.address + 8 * n * step, columns)
            if product.counts_differences:
                left = right = multiply_add(left, spread(MINUS_ONE), right)
            total = (
                directed(product, spare, left, right, total) if product.directed else multiply_add(left, right, total)
            )
        put_run_of_longs(c.address + 8 * n * row, total, columns)


@native
def unpack_taints(warp: Warp, fragment: Fragment, to: Longs, size: int, lanes: int) -> int:
    """A matrix of 1 where an element was never set, and 0 elsewhere. Returns the taint of one such."""
    found, count = 0, per_register(fragment)
    fill(to.address, 0, 8 * size)
    for element in range(fragment.count * count):
        taint = uninitialized.taint_of(warp, fragment.rows[element // count], lanes)
        found = found or taint
        for lane in each(taint & ALL_LANES):
            to[fragment.places[32 * element + lane]] = 1
    return found


@native
def pass_on_taints(machine: Machine, warp: Warp, product: Product, lanes: int) -> None:
    """An unset element of a spoils its row of d, and one of b its column. A kernel may well drop those."""
    m, n, k, fragments, found = product.m, product.n, product.k, product.fragments, 0
    for which in range(D):
        for register in range(fragments[which].count):
            found |= uninitialized.taint_of(warp, fragments[which].rows[register], lanes)
    a, b, c, d = matrix(machine, A), matrix(machine, B), matrix(machine, C), fragments[D]
    if found:
        found = unpack_taints(warp, fragments[C], c, m * n, lanes)
        found = unpack_taints(warp, fragments[B], b, k * n, lanes) or found
        found = unpack_taints(warp, fragments[A], a, m * k, lanes) or found
        for index in range(m * n):
            for step in range(k):
                c[index] |= a[index // n * k + step] | b[step * n + index % n]
    for register in range(d.count):
        spoiled, count = lanes if found else 0, per_register(d)
        for part in range(count if found else 0):
            spoiled &= gather_longs(longs(d.places.address + 256 * (register * count + part)) * 8 + c.address, -1) != 0
        uninitialized.set_taint(warp, d.rows[register], lanes, found & ~ALL_LANES | spoiled if spoiled else 0)


@native
def multiply(machine: Machine, warp: Warp, product: Product, lanes: int) -> None:
    d = product.fragments[D]
    if machine.tainted:
        pass_on_taints(machine, warp, product, lanes)
    for register in range(d.count if machine.sites.address else 0):
        uses.set_sources(warp, d.rows[register], lanes, 0)
    for which in range(D):
        unpack(machine, warp, product.fragments[which], matrix(machine, which), lanes)
    accumulate(product, matrix(machine, A), matrix(machine, B), matrix(machine, C), matrix(machine, D))
    pack(machine, warp, d, matrix(machine, C), lanes)
