"""Runs one warp. Each lane has its own program counter, and the lanes at the lowest run together.

The code is laid out so that all paths through a branch, a loop or a call lie before the place where
they join. So lanes that arrive there early wait for the rest: the warp reconverges by itself.
"""

from gpulab.sim.engine import collectives, fused, mbarriers, memory, named_barriers, recorder, tensor_cores, textures
from gpulab.sim.engine.checks import barriers, bounds, copies, divisions, handovers, tiles, uninitialized, uses
from gpulab.sim.engine.layout import (
    ACTIVE_MASK,
    ALL_LANES,
    BARRIER,
    BRANCH,
    CALL,
    CALLS_HOST,
    CHECK_ALIKE,
    CHECK_DIVISION,
    CHECK_INDEX,
    CHECK_TILE,
    CLOCK,
    COLLECTIVE,
    COMMIT_COPIES,
    COMPUTE,
    COPY,
    ENTER,
    EXIT,
    FENCE,
    FRAME_LINE,
    FRAME_PATH,
    HOST,
    LOCAL_UNIT,
    MAX_LINE,
    MBARRIER,
    MULTIPLY,
    NAMED_BARRIER,
    NEVER_WRITTEN,
    PATIENCE,
    PAUSED,
    RETURN,
    RUNNING,
    SAMPLE,
    UNDEFINED,
    VOTES,
    WAIT,
    WHOLE_WARP,
    Instruction,
    Machine,
    Warp,
)
from gpulab.sim.engine.native import call, copy, count_lanes, each, fence, fill, lowest, native
from gpulab.sim.engine.rows import get_predicate, lanes_equal, line_of, part_lanes, set_lane, set_lanes
from gpulab.sim.engine.structs import Longs
from gpulab.sim.engine.vectors import longs

TIME_SLICE = 1 << 18  # instructions before a loop gives way, in case it spins on a plain load


@native
def park(warp: Warp, lanes: int, pc: int) -> None:
    if lanes == warp.alive:
        warp.pc = pc
    elif lanes:
        part_lanes(warp)
        set_lanes(warp.pcs.address, lanes, pc)


@native
def observe(machine: Machine, warp: Warp, pc: int, lanes: int, active: int) -> None:
    instruction = machine.code[pc]
    if machine.sites.address:
        uses.on_instruction(machine, warp, pc, lanes, active)
    if recorder.is_recorded(machine, warp) and instruction.op != BRANCH and active:
        recorder.on_step(machine, warp, instruction.line, active)
    if machine.tainted:
        if instruction.guard and instruction.line:
            uninitialized.on_use(machine, warp, instruction.guard, lanes, instruction.line)
        if instruction.op == COMPUTE:
            uninitialized.on_compute(warp, instruction, active)


@native
def count(machine: Machine, warp: Warp, instruction: Instruction, lanes: int, active: int) -> None:
    tally = machine.tallies[line_of(machine, warp, instruction, lanes)]
    is_branch = instruction.op == BRANCH or instruction.op == EXIT
    if instruction.is_part:
        return
    tally.instructions += 1
    tally.active_lanes += count_lanes(lanes if is_branch else active)
    if instruction.flops | instruction.tensor_int_ops:
        tally.tensor_flops += instruction.tensor_flops * count_lanes(active)
        tally.tensor_int_ops += instruction.tensor_int_ops * count_lanes(active)
        tally.flops += instruction.flops * count_lanes(active)
        tally.double_flops += instruction.double_flops * count_lanes(active)
    elif is_branch and instruction.guard:
        tally.branches += 1
        tally.divergent_branches += active != 0 and active != lanes
    elif instruction.op in (BARRIER, NAMED_BARRIER):
        tally.barriers += 1


@native
def enter(warp: Warp, instruction: Instruction, pc: int, lanes: int) -> None:
    """Give the callee its frame register."""
    callers, callees = Longs(warp.registers + instruction.frame), Longs(warp.registers + instruction.operands[0])
    while lanes:
        caller, alike = 0, lanes
        if instruction.frame:
            caller = callers[lowest(lanes)]
            alike &= lanes_equal(callers.address, caller)
        line = instruction.line or caller >> FRAME_LINE & MAX_LINE
        path = (caller >> FRAME_PATH) * 40503 + pc + 1
        set_lanes(callees.address, alike, path << FRAME_PATH | line << FRAME_LINE | pc + 1)
        lanes &= ~alike


@native
def return_address(machine: Machine, frame: int) -> int:
    return min(frame & ((1 << FRAME_LINE) - 1), machine.code_length - 1)


@native
def returns_together(warp: Warp, instruction: Instruction, lanes: int) -> bool:
    frames = Longs(warp.registers + instruction.frame)
    return lanes & ~lanes_equal(frames.address, frames[lowest(lanes)]) == 0


@native
def leave(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    frames = Longs(warp.registers + instruction.frame)
    while lanes:
        frame = frames[lowest(lanes)]
        alike = lanes & lanes_equal(frames.address, frame)
        park(warp, alike, return_address(machine, frame))
        lanes &= ~alike


@native
def move_frame(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """Pass a struct by value, or begin a frame of local variables. Both start at a whole unit."""
    block, start = warp.block, 32 * warp.index * machine.local_bytes
    for done in range(0, instruction.size, LOCAL_UNIT):
        for lane in each(lanes):
            to = start + 32 * (instruction.target + done) + LOCAL_UNIT * lane
            source = start + 32 * (instruction.offset + done) + LOCAL_UNIT * lane
            if instruction.op == ENTER:
                fill(block.local_defined + to, NEVER_WRITTEN, LOCAL_UNIT)
                continue
            copy(block.local + to, block.local + source, LOCAL_UNIT)
            if machine.checking:
                copy(block.local_defined + to, block.local_defined + source, LOCAL_UNIT)
            if machine.sites.address:
                uses.on_copy(machine, block.local + to, block.local + source, LOCAL_UNIT)


@native
def run_simple(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """The instructions that neither compute, nor access an array, nor change who runs."""
    op, block = instruction.op, warp.block
    if op == FENCE:
        fence()
        if machine.checking:
            handovers.on_fence(warp, lanes, instruction.mode)
    elif op == MULTIPLY:
        tensor_cores.multiply(machine, warp, instruction.product, lanes)
    elif op == MBARRIER:
        mbarriers.run(machine, warp, instruction, lanes, line_of(machine, warp, instruction, lanes))
    elif op == CHECK_TILE:
        tiles.check(machine, warp, instruction, lanes)
    elif op == UNDEFINED:
        uninitialized.on_undefined(machine, warp, instruction, lanes)
    elif op == CHECK_DIVISION:
        divisions.check(machine, warp, instruction, lanes)
    elif op == CHECK_INDEX:
        bounds.check_index(machine, warp, instruction, lanes)
    elif op == CHECK_ALIKE:
        barriers.on_group_argument(machine, warp, instruction, lanes)
    elif op >= COMMIT_COPIES:
        copies.run(machine, warp, instruction, lanes)
    elif op in (COPY, ENTER):
        move_frame(machine, warp, instruction, lanes)
    elif op in (ACTIVE_MASK, VOTES, CLOCK):
        votes = warp.named_votes if instruction.mode == WAIT else block.counted_votes
        value = lanes if op == ACTIVE_MASK else votes if op == VOTES else machine.executed
        uninitialized.set_taint(warp, instruction.operands[0], lanes, 0)
        for lane in each(lanes):
            set_lane(warp, instruction.operands[0], instruction.width, lane, value)


@native
def run_stopping(machine: Machine, warp: Warp, pc: int, lanes: int) -> int:
    """The instructions after which the warp must choose again which lanes run."""
    instruction = machine.code[pc]
    if instruction.op == CALL:
        machine.line = line_of(machine, warp, instruction, lanes) or machine.line
        enter(warp, instruction, pc, lanes)
        park(warp, lanes, instruction.target)
    elif instruction.op == RETURN:
        leave(machine, warp, instruction, lanes)
    elif instruction.op == EXIT:
        warp.alive &= ~lanes
        machine.finished_warps += not warp.alive
        if warp.meeting:
            collectives.release(machine, warp, False)
        if warp.at_named:
            named_barriers.arrive_if_whole(machine, warp)
    elif instruction.op == NAMED_BARRIER:
        park(warp, lanes, pc + 1)
        named_barriers.come(machine, warp, pc, lanes)
    elif instruction.op == BARRIER:
        if instruction.inputs:
            warp.block.votes += count_lanes(lanes & get_predicate(warp, instruction.operands[0]))
        if machine.checking:
            barriers.on_arrival(machine, warp, pc, lanes)
        warp.at_barrier |= lanes
        park(warp, lanes, pc + 1)
    elif instruction.op == COLLECTIVE:
        collectives.arrive(machine, warp, pc, lanes)
    else:
        machine.warp, machine.pc, machine.lanes = warp, pc, lanes
        machine.line = line_of(machine, warp, instruction, lanes)
        if machine.tainted:
            for index in range(instruction.outputs):
                uninitialized.set_taint(warp, instruction.operands[index], lanes, 0)
        park(warp, lanes, pc + 1)
        return CALLS_HOST
    return RUNNING


@native
def give_way(machine: Machine, warp: Warp) -> None:
    """End the whole warp's turn, though it waits for nothing."""
    warp.asleep = warp.alive & ~(warp.at_barrier | warp.at_named | warp.meeting)
    warp.gives_way, warp.overdue, machine.gave_way_this_round = 0, 1, 1


@native
def run_together(machine: Machine, warp: Warp, pc: int, lanes: int, others_pc: int) -> int:
    """Run these lanes until they part, wait, or come to where other lanes are."""
    code, registers = machine.code, warp.registers
    while pc < others_pc:
        instruction = code[pc]
        stretch = instruction.fused
        if stretch.address and pc + stretch.length <= others_pc and fused.run(machine, warp, instruction, lanes):
            pc += stretch.length
            continue
        op, active = instruction.op, lanes
        machine.executed += 1
        machine.profile[pc].visits += 1
        if instruction.guard:
            active &= get_predicate(warp, instruction.guard) ^ instruction.guard_flip
        if machine.counting and not machine.is_retrying:
            count(machine, warp, instruction, lanes, active)
        elif machine.recording | machine.tainted | machine.sites.address:
            observe(machine, warp, pc, lanes, active)
        if not active:
            pass
        elif op == COMPUTE:
            call(instruction.function, registers, instruction.operands.address, active)
        elif op == BRANCH:
            is_loop = instruction.target <= pc
            gives_way = is_loop and (warp.polls >= PATIENCE or machine.executed > warp.deadline)
            if is_loop:
                machine.line = line_of(machine, warp, instruction, lanes) or machine.line
            if gives_way:
                warp.asleep |= active
                warp.overdue |= machine.executed > warp.deadline
                warp.polls, warp.deadline = 0, machine.executed + TIME_SLICE
            if active != lanes or gives_way:
                park(warp, lanes & ~active, pc + 1)
                park(warp, active, instruction.target)
                return RUNNING
            pc = instruction.target
            continue
        elif op <= SAMPLE:
            line = line_of(machine, warp, instruction, active)
            if op == SAMPLE:
                status = textures.sample(machine, warp, pc, active, line)
            else:
                status = memory.execute(machine, warp, pc, active, line)
            machine.is_retrying = status != RUNNING
            if status != RUNNING:
                machine.executed -= 1
                park(warp, lanes, pc)
                return status
            if warp.gives_way:
                give_way(machine, warp)
                park(warp, lanes, pc + 1)
                return RUNNING
        elif op == CALL and active == lanes and machine.executed < machine.pause_at:  # recursion may have no loop
            enter(warp, instruction, pc, lanes)
            pc = instruction.target
            continue
        elif op == RETURN and active == lanes and returns_together(warp, instruction, lanes):
            pc = return_address(machine, Longs(registers + instruction.frame)[lowest(lanes)])
            continue
        elif op == COLLECTIVE and instruction.mode == WHOLE_WARP and active == ALL_LANES:  # nobody to wait for
            if machine.checking:
                collectives.announce(machine, warp, WHOLE_WARP, active)
        elif op <= HOST:
            if active != lanes:
                park(warp, lanes & ~active, pc + 1)
            return run_stopping(machine, warp, pc, active)
        else:
            run_simple(machine, warp, instruction, active)
        pc += 1
    park(warp, lanes, pc)
    return RUNNING


@native
def lowest_pc(warp: Warp, lanes: int) -> int:
    pc = warp.pcs[lowest(lanes)]
    lower = lanes & (longs(warp.pcs.address) < pc)
    while lower:
        pc = warp.pcs[lowest(lower)]
        lower &= longs(warp.pcs.address) < pc
    return pc


@native
def run(machine: Machine, warp: Warp) -> int:
    """Run until every lane has exited, waits at a barrier, or waits for another warp."""
    while True:
        ready = warp.alive & ~(warp.at_barrier | warp.at_named | warp.meeting | warp.asleep)
        if ready:
            if machine.executed >= machine.pause_at:
                return PAUSED
            pc, lanes, others_pc = warp.pc, ready, machine.code_length
            if pc < 0:
                pc = warp.pcs[lowest(ready)]
                lanes &= lanes_equal(warp.pcs.address, pc)
            if lanes != ready:
                pc = lowest_pc(warp, ready)
                lanes = ready & lanes_equal(warp.pcs.address, pc)
                others_pc = lowest_pc(warp, ready & ~lanes)
            status = run_together(machine, warp, pc, lanes, others_pc)
            if status != RUNNING:
                return status
        elif warp.asleep and warp.progressed and not warp.overdue:  # a lane may have freed the lock they want
            warp.asleep = warp.progressed = warp.block.idle_rounds = 0
        elif warp.meeting and not warp.asleep:
            collectives.release(machine, warp, True)
        else:
            return RUNNING
