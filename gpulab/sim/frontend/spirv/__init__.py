"""The SPIR-V reader: it translates a compute shader into PTX, the simulator's one instruction set."""

from collections.abc import Sequence
from functools import partial

from gpulab.model.errors import NotSimulated
from gpulab.model.launch import Dim3
from gpulab.sim.frontend.spirv import instructions
from gpulab.sim.frontend.spirv.binary import Unsupported
from gpulab.sim.frontend.spirv.functions import Call
from gpulab.sim.frontend.spirv.images import Texels
from gpulab.sim.frontend.spirv.module import Module
from gpulab.sim.frontend.spirv.ptx import Code
from gpulab.sim.frontend.spirv.variables import Input, Variables
from gpulab.sim.inputs import Build

__all__ = ["ENTRY", "Input", "Texels", "translate"]

ENTRY = "shader"
_FILE = "shader.comp"
_HEADER = (".version 7.0", ".target sm_80", ".address_size 64", f'.file 1 "{_FILE}"')
_REPORT = ".extern .func __gpulab_report(.param .b32 is_error, .param .b64 text);"
# The reader looks ids up and unpacks operands without checking first, so bad words surface as one of these.
_SIGNS_OF_BAD_WORDS = (LookupError, ValueError, TypeError, ArithmeticError, StopIteration, RecursionError)


def translate(binary: bytes, inputs: Sequence[Input], block: Dim3, optimized: bool, debugged: bool = False) -> Build:
    """The kernel `ENTRY`, whose parameters are `inputs` in order. Raises `NotSimulated`.

    An optimized build fuses multiplies with adds and drops unused loads. The other keeps every access, and
    checks indices that do not reach memory. For the debugger it also keeps the variables that nothing reads.
    """
    code = Code(optimized)
    try:
        module = Module(binary)
        variables = Variables(module, code, inputs, block)
        scope = instructions.Scope(module, code, variables)
        for instruction in module.globals.values():
            instructions.translate(scope, instruction)
        Call(scope, module.entry, None).write()
        code.emit("ret;")
    except Unsupported as feature:
        where = f"Line {code.line}" if code.line else "The shader"
        raise NotSimulated(
            f"{where} uses {feature}, which the simulator does not have. run() on a GPU or the CPU may still work."
        ) from None
    except _SIGNS_OF_BAD_WORDS as error:
        raise NotSimulated(f"The shader's SPIR-V cannot be read near line {code.line}: {error!r}") from error
    parameters = ",\n".join(f"\t{parameter}" for parameter in variables.parameters())
    symbols = variables.for_debugger() if debugged else variables.symbols
    entry = [f".visible .entry {ENTRY}(", parameters, ")", "{", *code.body(symbols if debugged else ()), "}", ""]
    ptx = "\n".join([*_HEADER, _REPORT, *code.declarations, *entry])
    for_debugger = partial(translate, binary, inputs, block, False, debugged=True)
    return Build(ptx, _FILE, symbols, keeps_loops=True, for_debugger=for_debugger)
