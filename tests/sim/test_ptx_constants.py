"""A float constant means what it does to NVIDIA's assembler, however it is spelled and wherever it stands."""

import numpy as np
import pytest

from gpulab.model.launch import Texture
from gpulab.model.source import Source
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim import Build, Session

KERNEL = """.version 7.8
.target sm_80
.address_size 64
.global .b32 untyped = 2.5;
.func (.param .f32 y) second(.param .b64 pair) {
    .reg .f32 x;
    ld.param.f32 x, [pair+4]; st.param.f32 [y], x; ret;
}
.visible .entry k(.param .u64 handle, .param .u64 result) {
    .reg .u64 texture, to;
    .reg .f32 x, c<3>;
    ld.param.u64 texture, [handle]; ld.param.u64 to, [result];
    STATEMENT;
    st.global.f32 [to], x;
}"""


@pytest.mark.parametrize(
    "statement, value",
    [
        ("mov.f32 x, 15e-1", 1.5),
        ("mov.f32 x, 2E2", 200),
        ("mov.f32 x, -.25", -0.25),
        ("ld.global.f32 x, [untyped]", 2.5),
        ("tex.2d.v4.f32.f32 {x, c0, c1, c2}, [texture, {2.5, 1.5}]", 6),
        ("tex.2d.v4.f32.f32 {x, c0, c1, c2}, [texture, {0d4004000000000000, 0f3FC00000}]", 6),
        ("tex.2d.v4.f32.s32 {x, c0, c1, c2}, [texture, {2, 1}]", 6),
        ("tex.a2d.v4.f32.f32 {x, c0, c1, c2}, [texture, {1, 2.5, 1.5, 0.0}]", 18),
        ("tld4.r.2d.v4.f32.f32 {c0, c1, c2, x}, [texture, {3.0, 2.0}]", 6),
        (
            "{ .param .b64 a; .param .f32 b; st.param.v2.f32 [a], {0.5, 3.5};"
            "call (b), second, (a); ld.param.f32 x, [b]; }",
            3.5,
        ),
    ],
)
def test_a_constant_is_read_in_its_operands_type(statement, value):
    session, out = Session(Source.of(""), Vocabulary()), np.zeros(1, np.float32)
    handle = session.texture("texels", Texture(np.arange(36, dtype=np.float32).reshape(3, 3, 4, 1)))
    module = session.load(Build(KERNEL.replace("STATEMENT", statement), "none"))
    session.launch(module, "k", (1, 1, 1), (1, 1, 1), [handle.to_bytes(8, "little"), session.memory.allocate("", out)])
    assert out[0] == value
