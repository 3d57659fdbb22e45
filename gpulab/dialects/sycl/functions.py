"""Finds a source's kernels, `void f(sycl::queue& q, ...)`, and gives the runner one way to call any of them."""

import re
from dataclasses import dataclass

from gpulab.dialects.sycl import ir
from gpulab.model.errors import CompileError, NeedsInstance
from gpulab.model.signatures import Parameter, Signature
from gpulab.model.source import Place, Source

_CHOSEN = "gpulab_chosen"
_LARGEST_VALUE = 4096  # bytes: the limit of a GPU, and of native/runner/main.cpp
_SHAPE = "void add(sycl::queue& q, const float* a, float* out, int n)"
_ATTRIBUTES = re.compile(r"\b(noundef|signext|zeroext|noalias|nonnull|dso_local|internal|linkonce_odr|weak_odr) ")


@dataclass(frozen=True)
class Function:
    """A host function that takes a queue first."""

    signature: Signature
    definition: ir.Definition
    namesakes: int  # how many kernels before it have its name

    @property
    def caller(self) -> str:
        """The symbol that the runner looks up. It is the same whichever compiler saw the source."""
        return f"gpulab_call_{self.signature.name.partition('<')[0].encode('utf-8').hex()}_{self.namesakes}"

    @property
    def address(self) -> str:
        """A pointer to it, in C++ that may stand after the source."""
        return f"::{_CHOSEN}" if "<" in self.signature.name else f"&::{ir.full_name(self.definition.debug)}"

    @property
    def typed_address(self) -> str:
        """`address`, for a name that other functions have too."""
        result, *parameters = (ir.type_name(each, ir.full_name) for each in self.definition.debug["type"]["types"])
        return f"static_cast<{result} (*)({', '.join(parameters)})>({self.address})"


def instantiating(source: Source, name: str | None) -> str:
    """The source's text, with a use of the template that `name` picks, such as "reduce<float, 256>"."""
    if name is None or "<" not in name:
        return source.text
    if not re.fullmatch(r"[\w:]+<[\w:<>,*\- ]+>", name):
        raise CompileError(
            f"name={name!r} is not a function template with its arguments, such as 'reduce<float, 256>'."
        )
    return f"{source.text}\nauto* {_CHOSEN} = &{name};"


def find(text: str, source: Source, name: str | None = None) -> list[Function]:
    """The kernels in the host's IR, or those of this name. Static, inline and template functions are helpers."""
    chosen = re.search(rf"^@{_CHOSEN} = .*? ptr (@[^ ,]+)", text, re.MULTILINE)
    found: list[Function] = []
    reasons = []
    for definition in sorted(ir.Module(text, source).definitions(), key=lambda each: each.debug.number("line")):
        wanted = definition.symbol == chosen[1] if chosen else definition.head.startswith("dso_local ")
        if wanted and definition.debug.file and _takes_queue(definition):
            try:
                namesakes = sum(other.signature.name == definition.debug.name for other in found)
                signature = Signature(definition.debug.name, tuple(map(_argument, definition.variables()[1:])))
                found.append(Function(signature, definition, namesakes))
            except CompileError as error:
                if definition.debug.name == name:
                    raise
                reasons.append(error)
    if not found and reasons:
        raise reasons[0]
    if not found:
        whole = "For a program with a main(), use gpulab.program or %%program. " if " @main(" in text else ""
        raise NeedsInstance(
            f"The source has no SYCL kernel. {whole}A kernel is a function that takes a queue first and is neither "
            f'static nor inline, such as `{_SHAPE}`. Pick a template with name="f<float>".'
        )
    names = [function.signature.name for function in found]
    if name is not None and name not in names:
        raise CompileError(f"The source has no kernel called {name}. It has {', '.join(names)}.")
    return [function for function in found if name in (None, function.signature.name)]


def lacks_a_layout(text: str, source: Source) -> bool:
    """Does a kernel take a pointer or a reference to a struct that the IR only declares?"""
    kernels = [each for each in ir.Module(text, source).definitions() if each.debug.file and _takes_queue(each)]
    types = (ir.bare(variable["type"]) for kernel in kernels for variable in kernel.variables()[1:])
    return any(ir.bare(each["baseType"]).flagged("DIFlagFwdDecl") for each in types)


def _takes_queue(definition: ir.Definition) -> bool:
    first = next((ir.bare(variable["type"]) for variable in definition.variables()), None)
    if first is not None and first.tag == "reference_type":
        first = ir.bare(first["baseType"])
    return first is not None and ir.is_sycl(first, "queue")


def _argument(variable: ir.Node) -> Parameter:
    declared = ir.bare(variable["type"])
    found = parameter(variable.name or f"argument{variable.number('arg') - 1}", variable["type"])
    changes = declared.tag in ir.REFERENCES and not ir.is_const(declared["baseType"])
    if found.kind == "value" and (found.dtype is None or found.dtype.itemsize > _LARGEST_VALUE or changes):
        file, line = place = Place(variable.file and variable.file.name, variable.number("line"))
        raise CompileError(
            f"{place}: gpulab cannot pass `{found.type_name} {found.name}`. After the queue, a kernel takes "
            f"pointers to device memory, numbers and plain structs of up to 4 KiB: `{_SHAPE}`.",
            line,
            file=file,
        )
    return found


def parameter(name: str, declared: ir.Node) -> Parameter:
    """A parameter of a host function or of a device kernel."""
    base, spelling = ir.bare(declared), ir.type_name(declared)
    if base.tag == "pointer_type":
        element = ir.dtype(base["baseType"])
        element = None if element is None else element.base  # float (*rows)[4] takes floats
        return Parameter(name, "array", spelling, element, writable=not ir.is_const(base["baseType"]))
    return Parameter(name, "value", spelling, ir.dtype(base["baseType"] if base.tag in ir.REFERENCES else base))


def caller_ir(function: Function) -> str:
    """IR for `void caller(void** arguments)`, which unpacks each argument as the function's own IR wants it.

    The compiler has already applied the calling convention: a small struct comes as one or two numbers,
    and a large one, a reference and the queue come as an address.
    """
    lines = [f"define void @{function.caller}(ptr %arguments) {{", "%result = alloca [64 x i64], align 64"]
    variables, passed, index = function.definition.variables(), [], -1
    for step, text in enumerate(function.definition.parameters):
        declaration, _, name = text.rpartition(" %")
        if "sret(" in declaration:
            passed.append(f"{declaration} %result")
            continue
        second_half = name.rstrip('"').endswith(".coerce1")
        index += not second_half
        lines += [
            f"%slot{step} = getelementptr ptr, ptr %arguments, i64 {index}",
            f"%at{step} = load ptr, ptr %slot{step}",
        ]
        by_address = index == 0 or "byval(" in declaration or _is_reference(variables, index)
        if not by_address:
            kind = _ATTRIBUTES.sub("", f"{declaration} ").strip()
            lines.append(f"%part{step} = getelementptr i8, ptr %at{step}, i64 {8 * second_half}")
            lines.append(f"%value{step} = load {kind}, ptr %part{step}, align 1")
        passed.append(f"{declaration} %{'at' if by_address else 'value'}{step}")
    if index + 1 != len(variables):
        raise CompileError(
            f"gpulab cannot call {function.signature}. Name every struct parameter, and drop empty ones."
        )
    returned = _ATTRIBUTES.sub("", function.definition.head)
    return "\n".join([*lines, f"call {returned} {function.definition.symbol}({', '.join(passed)})", "ret void", "}\n"])


def _is_reference(variables: list[ir.Node], index: int) -> bool:
    return index < len(variables) and ir.bare(variables[index]["type"]).tag in ir.REFERENCES
