"""How often the warps of a launch ran each instruction of its optimised PTX. A trace counts only by line."""

from dataclasses import replace

from gpulab.sim.codegen import linker
from gpulab.sim.debug.replay import Replay
from gpulab.sim.frontend.ptx import listings, reader
from gpulab.sim.frontend.ptx.listings import Listed
from gpulab.sim.launch.passes import Pass

_LEAVING = ("bra", "brx", "ret", "exit")
_MARK = "{{ .reg .pred %never; mov.pred %never, 0; @%never breakpoint {}; }}\n"


def count(replay: Replay, instructions: list[Listed]) -> list[int]:
    """The launch runs again with a breakpoint that is never taken in each basic block. The engine counts visits."""
    firsts: list[int] = []  # for each instruction, the first of its basic block
    for number, each in enumerate(instructions):
        before = instructions[number - 1]
        begins = not number or before.is_label or before.opcode.startswith(_LEAVING) or before.function != each.function
        firsts.append(number if begins or each.is_label else firsts[-1])

    def mark(number: int) -> str:
        each = instructions[number]
        return _MARK.format(number) * (firsts[number] == number and not each.is_label and not each.text.startswith("."))

    _, entry, build = replay.optimized
    build = replace(build, ptx=listings.with_before_each(build.ptx, instructions, mark))
    program = linker.link(reader.read(build.ptx, build.file), entry, build.variables, frozenset(), checking=False)
    job = replay.job(build, program)
    run = Pass(job, 1 if replay.is_steered_by_order else job.cores)
    run.run()
    marks = {int(call.detail): pc for pc, call in program.host_calls.items() if call.name == "breakpoint"}
    visits = sum(core.profile["visits"] for core in run.cores)
    return [int(visits[marks[first]]) if first in marks else 0 for first in firsts]  # type: ignore[index]
