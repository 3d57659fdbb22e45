"""Reads one instruction's operands."""

import re
import struct
from collections.abc import Callable

from gpulab.sim.frontend.ptx.syntax import Address, Float, Group, Negated, Operand, Register, Symbol

_DECIMAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")
_TOKEN = re.compile(rf"{_DECIMAL.pattern}|[\w$%.]+|\S")
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_MAX_NESTING = 4
Resolver = Callable[[str], Register | Symbol]


def number(text: str) -> int | Float:
    if text.startswith("-"):
        value = number(text[1:].strip())
        if isinstance(value, int):
            return -value
        return Float(-value.value, value.size, value.bits ^ (1 << 8 * value.size) >> 1)
    prefix = text[:2].lower()
    if prefix in ("0f", "0d"):
        code, size = ("f", 4) if prefix == "0f" else ("d", 8)
        raw = bytes.fromhex(text[2:])
        if len(raw) != size:
            raise ValueError(f"the number {text}")
        return Float(struct.unpack(f">{code}", raw)[0], size, int.from_bytes(raw, "big"))
    if _DECIMAL.fullmatch(text):
        return Float(float(text), 0, 0)
    digits = text.removesuffix("U")
    return int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0)


def read(text: str, resolve: Resolver) -> tuple[Operand, ...]:
    tokens = [*_TOKEN.findall(text), ""][::-1]
    return _list(tokens, "", resolve, 0)


def _list(tokens: list[str], closer: str, resolve: Resolver, depth: int) -> tuple[Operand, ...]:
    items: list[Operand] = []
    while tokens[-1] != closer:
        item = _operand(tokens, resolve, depth)
        if tokens[-1] == "|":
            tokens.pop()
            item = Group((item, _operand(tokens, resolve, depth)))
        items.append(item)
        if tokens[-1] != closer and tokens.pop() != ",":
            raise ValueError("a missing comma")
    tokens.pop()
    return tuple(items)


def _operand(tokens: list[str], resolve: Resolver, depth: int) -> Operand:
    token = tokens.pop()
    if token in _CLOSERS and depth < _MAX_NESTING:
        items = _list(tokens, _CLOSERS[token], resolve, depth + 1)
        if token != "[" or len(items) != 1:
            return Group(items)
        if isinstance(items[0], int):
            return Address(None, items[0])
        return Address(items[0], 0) if isinstance(items[0], Register | Symbol) else items[0]
    if token == "!" and isinstance(register := resolve(tokens.pop()), Register):
        return Negated(register)
    if token[:1] in ("-", ".") or token[:1].isdigit():
        return number(token + tokens.pop() if token == "-" else token)
    if not (token[:1].isalpha() or token[:1] in ("%", "$", "_")):
        raise ValueError(f"an unexpected {token or 'end'!r}")
    name = resolve(token)
    if tokens[-1] not in ("+", "-"):
        return name
    sign = -1 if tokens.pop() == "-" else 1
    offset = number(tokens.pop() + tokens.pop() if tokens[-1] == "-" else tokens.pop())
    if not isinstance(offset, int):
        raise ValueError("an offset that is no whole number")
    return Address(name, sign * offset)
