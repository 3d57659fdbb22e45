"""What the two views of a single warp share: choosing the block and the warp, within what was recorded."""

from gpulab.views.render.canvas import Canvas
from gpulab.views.render.controls import sets
from gpulab.views.trace.evidence import Evidence
from gpulab.views.trace.state import State, to_block


def recorded_blocks(evidence: Evidence) -> range:
    """The blocks that there is anything to draw of."""
    record = evidence.record
    if record.complete:
        return range(evidence.geometry.blocks)
    return record.blocks or range(record.blocks.start, record.blocks.start + 1)


def chosen_block(state: State) -> int | None:
    """The block that the learner or a finding has chosen, brought within the record."""
    per_block, blocks = state.evidence.geometry.per_block, recorded_blocks(state.evidence)
    marked = [thread // per_block for thread in state.marks.threads if thread // per_block in blocks]
    block = state.block if state.block is not None else marked[0] if marked else None
    return None if block is None else min(max(block, blocks[0]), blocks[-1])


def add_controls(canvas: Canvas, evidence: Evidence, block: int, warp: int) -> None:
    blocks, words = recorded_blocks(evidence), evidence.words
    canvas.slider(words.block, block, blocks, lambda n: {**to_block(n), "warp": warp})
    canvas.slider(words.warp, warp, range(evidence.geometry.warps_per_block), sets("warp", block=block))


def record_note(evidence: Evidence) -> str:
    """Says so if the record holds only part of the launch."""
    if evidence.record.complete:
        return ""
    blocks, noun = evidence.record.blocks, evidence.words.block
    if not blocks and not len(evidence.record.accesses):
        return "The record was full before this launch, so it has no single accesses. Findings and costs cover it all."
    held = f"{noun}s {blocks[0]:,} to {blocks[-1]:,}" if blocks else f"the start of {noun} {blocks.start:,}"
    return f"Single accesses were recorded for {held} only. Findings and costs cover the whole launch."
