"""The state of a running launch: all that Python and the compiled engine both touch.

A register is a *row*: one value for each of a warp's 32 lanes, at some offset from `Warp.registers`.
A set of lanes is a 32-bit mask. Threads are numbered from 32, and each block is padded to whole warps.
"""

from dataclasses import fields
from typing import Annotated

from gpulab.model.counters import Counters
from gpulab.sim.engine.structs import Bytes, Longs, Struct

WARP_SIZE = 32
ALL_LANES = 0xFFFFFFFF
FIRST_THREAD = 32

# Instruction.op
(COMPUTE, BRANCH, LOAD, STORE, ATOMIC, SAMPLE, CALL, RETURN, EXIT, BARRIER, NAMED_BARRIER, COLLECTIVE, HOST) = range(13)
(FENCE, VOTES, ACTIVE_MASK, CLOCK, COPY, ENTER, MULTIPLY, MBARRIER) = range(13, 21)
# These are only in the checked build.
(UNDEFINED, CHECK_DIVISION, CHECK_INDEX, CHECK_ALIKE, CHECK_TILE) = range(21, 26)
(COMMIT_COPIES, AWAIT_COPIES, SET_EVENT, AWAIT_EVENT) = range(26, 30)
# Instruction.mode of a COMPUTE. The last two move values between lanes.
PLAIN, SELECT, SETS_FIELD, TRANSPOSES, SPREADS_ROWS = range(5)
# Instruction.purpose of an access. What comes LATER belongs to the request before it.
ORDINARY, BOOKKEEPING, LATER_BYTE, SURFACE, TILE, FIRST_MATRIX, LATER_MATRIX = range(7)
# Instruction.mode of a NAMED_BARRIER, which only arrives or also waits; and of an MBARRIER
ARRIVE, WAIT, ARRIVE_AND_DROP, ARRIVE_AFTER_COPIES, AWAIT_COPIES_TOO, TEST = range(6)
# An mbarrier's 64 bits: the arrivals that its phase still needs, those that each phase needs, and the phase's number
EXPECTED_SHIFT, PHASE_SHIFT, MAX_ARRIVALS = 20, 40, (1 << 20) - 1
NAMED_BARRIERS = 16
# Instruction.mode of an access. COPYING is an asynchronous write. The last three are an atomic load, store and update.
READ, WRITE, VOLATILE_WRITE, COPYING, VOLATILE_READ, WATCH, SIGNAL, UPDATE = range(8)
# Instruction.update: atomicAdd and its kin; atomicMax and others that only move a value one way; atomicExch; atomicCAS
ADDS, BOUNDS, EXCHANGES, COMPARES = range(1, 5)
# Instruction.mode of a COLLECTIVE
(SYNC, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR, SHUFFLE_INDEX, BALLOT, VOTE_ALL, VOTE_ANY, VOTE_UNIFORM) = range(9)
(MATCH_ANY, MATCH_ALL, WHOLE_WARP, SUM, MINIMUM, MAXIMUM, BIT_AND, BIT_OR, BIT_XOR) = range(9, 18)
# What a fence or a barrier publishes to whom. Instruction.mode of a FENCE has a bit for each.
SHARED_IN_BLOCK, GLOBAL_IN_BLOCK, GLOBAL_ON_DEVICE = range(3)
COVERS_SHARED, COVERS_GLOBAL, COVERS_DEVICE = 1, 2, 4  # the first two are also OpenCL's fence flags
# Site.uses: what was done with a value that was read there
DECIDES, WAITS, ADDRESSES, STORED = 1, 2, 4, 8
# Site.role: it may read beside atomics; it learns what was released there; it comes after the writes that it sees
IS_ATOMIC, ACQUIRES, FOLLOWS = 1, 2, 4
# Region.space
NOWHERE, GLOBAL, SHARED, LOCAL, CONSTANT, TEXTURE = range(6)
# Why the engine returned to Python
(RUNNING, FINISHED, PAUSED, CALLS_HOST, FAULTED, YIELDED) = range(6)
(NEEDS_REGION, NEEDS_SHADOW, NEEDS_SAMPLER, NEEDS_BLOCK) = range(6, 10)
# Report.kind
(STRAY, READ_ONLY, MISALIGNED, RACE, UNSET, BARRIERS_DIFFER, BARRIER_SKIPPED) = range(7)
(NOT_IN_MASK, MASK_DEADLOCK, MASK_SKIPPED, ABSENT_LANE, UNCOVERED, ZERO_DIVISOR, NEGATIVE_MODULO) = range(7, 14)
(INCOHERENT, INNER_INDEX, ARGUMENTS_DIFFER, NEVER_AWAITED) = range(14, 18)
(PARTIAL_WARP, BAD_TILE, BAD_BARRIER, DEADLOCK) = range(18, 22)
REPORT_KINDS = 22
# Report.mode of a BAD_TILE
(TILES_DIFFER, ODD_STRIDE, ODD_START, HALF_ALIGNED, SHORT_STRIDE, OTHER_STRIDE, LEAVES_ROW) = range(7)

# A function's frame register: where to return, the learner's line that led here, and a hash of the calls.
FRAME_LINE, FRAME_PATH = 24, 40
MAX_LINE = (1 << 14) - 1
# The bytes before each row, which starts a cache line. The last 8 say which lanes hold a value that was never set.
ROW_HEADER = 64
WRITTEN, READERS, UPDATERS, SHADOW_PLANES = 0, 1, 3, 5  # the last write, two reads and two atomics
HEAT_BINS = 1024
SAMPLES = 32
MAX_SITES = 64
REPORT_BUCKETS = 256
LOCKS = 4096
MAX_FUSED_ACCESSES = 64
PATIENCE = 3  # fruitless polls before a loop counts as spinning
MATRIX_ROOM = 4096 + WARP_SIZE  # elements
LOCAL_UNIT = 16  # a warp's local memory has this many bytes of each lane in turn, then the next so many
NEVER_WRITTEN, IS_WRITTEN = 0, 1  # in a byte of `defined`


class Part(Struct):
    """What the instructions of a `Fused` count for on one line."""

    line: int
    instructions: int
    flops: int
    double_flops: int
    texture_bytes: int


class FusedAccess(Struct):
    """Each run of this many lanes is at addresses `step` bytes apart."""

    pc: int
    lanes: int
    step: int


class Fused(Struct):
    """A stretch of instructions, compiled as one."""

    function: int
    length: int
    parts: Part
    part_count: int
    rows: Longs  # those that it reads, then those that it leaves changed
    inputs: int
    outputs: int
    accesses: FusedAccess
    access_count: int
    stores: int


class Profile(Struct):
    """What one instruction has done when it was run by itself."""

    visits: int
    space: int  # for a SAMPLE, its Sampler's format
    fits: Annotated[Longs, 6]  # visits as 1, 2 or 4 runs of neighbours, and then at 1, 2 or 4 places


class Fragment(Struct):
    """A matrix that a warp holds in its registers."""

    rows: Longs
    count: int
    width: int
    bits: int  # of one element. A register has as many as fit, low first.
    signed: int
    places: Longs  # [element * 32 + lane]: its index in the matrix, row after row
    convert: int  # the machine code of a COMPUTE from an element to a float64; for a result, the other way


class Product(Struct):
    """d = a b + c, where a is m by k and b is k by n."""

    fragments: Fragment  # a, b, c and d
    m: int
    n: int
    k: int
    counts_differences: int  # of bits, in place of their products
    directed: int  # the machine code of a multiply-add that does not round to the nearest, or 0


class Sampler(Struct):
    """A texture, as one form of `tex` reads it."""

    function: int  # null until Python has compiled it
    format: int  # a number for all that is compiled into that
    data: int
    sizes: Annotated[Longs, 3]
    texel_bytes: int


class Instruction(Struct):
    op: int
    is_part: int  # of a PTX instruction that another one stands for in the counters
    fused: Fused  # null, unless one starts here
    function: int  # the machine code of a COMPUTE or an ATOMIC
    guard: int  # the row of its predicate, or 0
    guard_flip: int
    line: int  # 0 in a library function
    frame: int  # the row of its function's frame register, or 0 in the kernel itself
    flops: int
    double_flops: int
    tensor_flops: int
    tensor_int_ops: int
    product: Product
    operands: Annotated[Longs, 8]  # rows: the outputs, then the inputs
    outputs: int
    inputs: int
    mode: int
    target: int  # where a jump or a COPY goes
    leaves_loop: int  # one way from this branch does
    update: int
    purpose: int
    value_width: int  # of the row with an ATOMIC's operand
    block_scope: int  # it is atomic only among the threads of a block
    incoherent: int  # it reads a GLSL buffer that is not declared `coherent`
    covers: int  # the row that says which memory a BARRIER covers, or 0 for all
    size: int  # bytes of one value in memory
    count: int  # values in a vector access
    width: int  # bytes of one lane in the operands' rows
    signed: int
    pointer: int  # the row of the address
    pointer_width: int
    offset: int
    in_shared: int  # the address is one within shared memory, not a generic one


class Region(Struct):
    """One array, as an access needs it."""

    slot: int
    is_loaded: int  # Python fills in an allocation's entry when a kernel first comes to it
    space: int
    base: int  # its simulated address
    size: int
    data: int  # its host address; for shared and local memory, an offset in the block's or thread's
    writable: int
    defined: int  # one byte for each of its own, or 0 if all of it has been written
    item_size: int  # of a struct with padding, else 0
    is_member: Bytes  # for each byte of such a struct
    is_given: Bytes  # in a checked pass, for each byte of the heap: it is in a block from `malloc`
    shadow: int  # who touched each cell: planes of `cells` entries; for shared memory, an offset
    cells: int
    cell_bits: int  # log2 of a cell's bytes
    was_read: int
    was_updated: int
    has_block_atomics: int
    was_signalled: int  # by an atomic, or by a store after a fence
    sites: int  # a bit for each that read it
    is_followed: int  # atomics change it, so even a plain read of it is a Site
    is_channel: int  # some Site acquires from it
    heat: Longs  # for each core, the bins of reads and then of writes
    heat_bits: int
    footprint: Longs  # see footprints.py
    samplers: Sampler  # of a texture that has been read, by the mode of a SAMPLE
    row_bytes: int  # if it has two axes or more
    element_bytes: int


class Touch(Struct):
    """Where a FusedAccess has just been."""

    region: Region
    offsets: Annotated[Longs, 4]  # of each run


class Thread(Struct):
    """What one thread has done that bears on races."""

    # For each of SHARED_IN_BLOCK and so on: the time of its last fence, and of the barriers before that
    fence_times: Annotated[Longs, 3]
    barrier_times: Annotated[Longs, 3]
    warp_barrier_times: Annotated[Longs, 3]
    published_times: Annotated[Longs, 3]  # `fence_times`, as of the last barrier
    known: int  # a clock of what was handed over to it since the last barrier
    # Its last four reads at Sites: where, and by which
    looked_at: Annotated[Longs, 4]
    looked_by: Annotated[Longs, 4]
    look_count: int
    stale_looks: int  # a bit for each that was made in an earlier turn of a loop
    commits: int  # of asynchronous copies
    event: int  # that its stores now belong to, or 0
    group_arguments: int  # how many it has passed to calls that a whole block must make alike


class Site(Struct):
    """One read in the code that may be part of a hand-over: an atomic, a volatile load, or a load beside atomics."""

    pc: int
    line: int
    uses: int
    compared_by: int  # a bit for each Site of an atomicCAS that expects the value that was read here
    followed_by: int  # a bit for each Site of an atomic that the same thread then made on the same place
    role: int


class Entry(Struct):
    """One pair of keys in the map of `arena`."""

    key: int
    other_key: int
    value: int
    other_value: int
    children: Annotated[Longs, 4]


class Copy(Struct):
    """One warp's asynchronous write, still in flight."""

    next: int
    lanes: int
    has_event: int
    line: int
    time: int
    slot: int
    shadow: Longs
    cell_bits: int
    size: int
    tags: Annotated[Longs, 32]  # each lane's event, or its commits so far
    offsets: Annotated[Longs, 32]


class Warp(Struct):
    block: "Block"
    registers: int
    sources: int  # for each lane of each row, a bit for each Site that its value came from
    threads: Thread
    index: int
    first_thread: int
    lanes: int  # those that exist
    alive: int
    at_barrier: int
    at_named: int  # waiting at a named barrier, or for the rest of the warp to come to it
    named_pc: int
    named_number: int
    named_count: int
    has_arrived: int
    named_votes: int
    testing: int  # lanes that have found an mbarrier's phase incomplete in this turn
    tested_line: int
    tested_state: int
    meeting: int  # waiting in a shuffle, a vote or a warp barrier
    asleep: int  # spinning, and set aside so that others can run
    pc: int  # of every lane that is alive, or -1 if they have parted
    pcs: Annotated[Longs, 32]  # while they have
    masks: Annotated[Longs, 32]  # whom each meeting lane waits for
    offers: Annotated[Longs, 32]  # the value that it brought
    unset_offers: int
    busy: int  # lanes that touched memory while others waited for them
    polls: int
    polled: Annotated[Longs, 2]
    progressed: int
    deadline: int
    overdue: int
    gives_way: int  # the access that it has just made was part of a hand-over
    last_seen: int  # which write it last read in a hand-over
    copies: int  # the newest of its Copy list
    has_event: int  # lanes
    whole_sync_time: int
    any_sync_time: int
    sync_times: Longs  # [lane * 32 + other]: the other's accesses before this time are ordered
    last_step: int


class Block(Struct):
    warps: Warp
    threads: Thread
    shared: int
    shared_defined: int
    all_shared_defined: int  # as of the last barrier
    # A bit for each shared array, by its slot: those used since the last barrier that covered them
    arrays_read: int
    arrays_written: int
    arrays_unwatched: int  # read, with no stamp left
    shadow: int
    local: int
    local_defined: int
    running: int
    index: int
    first_thread: int
    turn: int
    phase: int
    time: int  # ticks at each barrier, warp barrier and fence
    barrier_time: int
    barrier_site: int
    barrier_line: int
    barrier_thread: int
    barrier_covers: int
    covered_times: Annotated[Longs, 2]  # of the last barriers that covered shared and global memory
    used_fences: int
    passed_line: int  # of the last barrier
    used_atomics: int  # on global memory
    votes: int
    counted_votes: int
    vote_sources: int
    group_line: int  # of the last call that all threads must make alike, if none has been checked at a barrier
    threads_used: int  # whether `threads` must be cleared for the next block
    fenced: int  # since the last barrier
    fenced_times: Annotated[Longs, 3]  # of the last barrier that a fence and then another barrier followed
    published: Annotated[Longs, 3]  # clocks of what fences before the last barrier cover, or -1 until one is needed
    known: int  # a clock of what was handed over to its threads before the last barrier
    # For each named barrier: the threads that have come and that must, their votes, and a clock of what they did
    arrivals: Annotated[Longs, NAMED_BARRIERS]
    expected: Annotated[Longs, NAMED_BARRIERS]
    named_votes: Annotated[Longs, NAMED_BARRIERS]
    named_clocks: Annotated[Longs, NAMED_BARRIERS]
    used_named: int
    idle_rounds: int  # in which its warps have only waited for each other
    landed: int  # the last clock whose copies have taken effect


class Report(Struct):
    """All instances of one fault at one place."""

    next: int  # one more than the index of the next in its bucket
    kind: int
    slot: int
    line: int
    other_line: int
    mode: int
    other_mode: int
    count: int
    detail: int  # an access's bytes, a warp's mask, or the line that used an unset value
    used_in_block: int  # of an unset value
    # Hints at a race's cure
    barrier_line: int
    used_atomics: int
    used_fences: int
    has_acquired: int
    between_warps: int
    threads: Annotated[Longs, SAMPLES]
    other_threads: Annotated[Longs, SAMPLES]
    offsets: Annotated[Longs, SAMPLES]


class Reports(Struct):
    """After `limit` entries comes one more for each kind, which counts the instances that found no room."""

    entries: Report
    count: int
    limit: int
    latest: int
    buckets: Annotated[Longs, REPORT_BUCKETS]


class Access(Struct):
    """The lanes of the current instruction that fall in one array."""

    addresses: Annotated[Longs, 32]
    offsets: Annotated[Longs, 32]
    places: Annotated[Longs, 32]  # where the hardware would have put them
    scratch: Annotated[Longs, 64]
    instruction: Instruction
    pc: int
    line: int
    region: Region
    lanes: int
    changed: int  # the lanes of an atomic that changed memory
    role: int  # of its Site
    # Its pattern, by which most accesses are made and checked for many lanes at once
    starts: int  # the lanes that are not just after the lane before: each starts a *run*
    firsts: int  # the lanes that are not at the same place as the lane before
    is_ascending: int
    data: int
    defined: int
    shadow: Longs
    lanes_in_space: Annotated[Longs, 6]


class Request(Struct):
    """One recorded access of one warp."""

    number: int
    pc: int
    first_thread: int
    phase: int
    line: int
    slot: int
    op: int
    size: int
    lanes: int
    offsets: Annotated[Longs, 32]
    values: Annotated[Longs, 32]


class Step(Struct):
    first_thread: int
    phase: int
    line: int
    lanes: int


class Tally(Struct):
    """One line's `Counters`."""

    __annotations__ = {field.name: int for field in fields(Counters)}

    def __getattr__(self, name: str) -> int:
        raise AttributeError(name)

    def __setattr__(self, name: str, value: int) -> None:
        raise AttributeError(name)


class Machine(Struct):
    """One core's share of one launch."""

    code: Instruction
    code_length: int
    entry: int
    regions: Region
    region_count: int
    loaded: Longs  # a count, then the slots of the arrays that a far stray pointer may have come from
    access: Access
    line_count: int
    # The launch
    grid: Annotated[Longs, 3]
    block_count: int
    warps_per_block: int
    block_index_rows: Annotated[Longs, 3]
    shared_bytes: int
    shadow_bytes: int
    local_bytes: int
    next_block: Longs  # shared by all cores
    batch: int  # how many blocks a core takes at a time
    batch_next: int
    batch_end: int
    core: int
    locks: Longs  # for global arrays' shadows; null while this is the only core
    takes_shortcuts: int
    profile: Profile
    touches: Touch
    matrices: Longs  # room for four
    chosen_blocks: Longs  # the `block_count` blocks to run, in order; null for all from the first
    backwards: int  # warps take their turns from last to first
    # The blocks in flight
    residents: Longs
    resident_count: int
    resident_limit: int
    turn: int
    finished_this_round: int
    gave_way_this_round: int
    stalls_at: int  # by then a block must finish, or another is started
    finished: int
    finished_warps: int
    executed: int
    is_retrying: int  # the next instruction is an access that had to wait for Python
    pause_at: int
    # Details of why it returned
    warp: Warp
    pc: int
    lanes: int  # that call the host
    line: int
    slot: int
    size: int
    # What to watch
    stops_at_faults: int
    counting: int
    tallies: Tally
    checking: int
    reports: Reports
    origins: Reports  # reads of what was never written; `detail` is set once such a value is used
    tainted: int
    time_shift: int  # the bits of a stamp that hold the thread
    sites: Site  # null unless hand-overs are followed
    site_count: int
    has_acquired: int
    blocks_meet: int  # two blocks use one place in a way that makes their order matter to the findings
    mixed_arrays: int  # shared ones that a block has both read and written between two barriers
    missed_reads: int  # one of those was not known to be, so the pass must start again
    arena: int  # where it starts
    arena_next: int
    arena_end: int
    map_root: Annotated[Longs, 1]
    spare_copies: int
    # The record
    recording: int
    records_local: int  # accesses to local memory too, at their offsets in the warp's
    first_recorded_block: int
    first_unrecorded_block: int
    requests: Request
    request_count: int
    request_goal: int  # no further block is recorded once there are this many
    request_limit: int
    steps: Step
    step_count: int
    step_limit: int
