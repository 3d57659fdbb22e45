"""Float formats that the processor lacks, and rounding in any direction, both done in float64."""

import math
from dataclasses import dataclass

from gpulab.sim.codegen.arithmetic.lanes import Lanes, where

TO_WHOLE_NUMBER = {"rn": "nearbyint", "rz": "trunc", "rm": "floor", "rp": "ceil"}


@dataclass(frozen=True)
class Format:
    fraction_bits: int
    max_exponent: int

    @property
    def largest(self) -> float:
        return math.ldexp(2 - 2.0**-self.fraction_bits, self.max_exponent)

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1, 1 - self.max_exponent)


FORMATS = {"f16": Format(10, 15), "bf16": Format(7, 127), "tf32": Format(10, 127), "f32": Format(23, 127)}
FORMATS["f64"] = Format(52, 1023)


def rounded(value: Lanes, kind: str, rounding: str) -> Lanes:
    """The float64 that `kind` can hold: scale so that its last bit is worth 1, round, and scale back."""
    form = FORMATS[kind]
    power = (value.unsigned & 0x7FF << 52).view("f64").at_least(form.smallest_normal).at_most(2.0**200)
    last_bit = power * 2.0**-form.fraction_bits
    size = value / last_bit
    if rounding == "rna":
        result = (abs(size) + 0.5).call("floor").call("copysign", value) * last_bit
    else:
        result = size.call(TO_WHOLE_NUMBER[rounding]) * last_bit
    above = math.inf if rounding in ("rn", "rna", "rp") else form.largest
    below = math.inf if rounding in ("rn", "rna", "rm") else form.largest
    result = where(result > form.largest, above, where(result < -form.largest, -below, result))
    return where(abs(value).equals(math.inf), value, result)


def flushed(value: Lanes, kind: str) -> Lanes:
    """Zero in place of a subnormal number."""
    return where(abs(value) < FORMATS[kind].smallest_normal, value.like(0).call("copysign", value), value)


def decode(bits: Lanes, kind: str) -> Lanes:
    """The float64 that 16 bits stand for."""
    word = bits.to("u16").to("u32")
    if kind == "bf16":
        return (word << 16).view("f32").to("f64")
    size = word & 0x7FFF
    normal = ((size << 13) + (112 << 23)).view("f32")
    special = (size << 13 | 0x7F800000).view("f32")
    value = where(size < 0x400, size.to("s32").to("f32") * 2.0**-24, where(size < 0x7C00, normal, special))
    return (value.unsigned | (word & 0x8000) << 16).view("f32").to("f64")


def encode(value: Lanes, kind: str) -> Lanes:
    """The 16 bits of a value that has been rounded to fit them."""
    single = value.to("f32")
    word = single.unsigned
    if kind == "bf16":
        bits = word >> 16
    else:
        size = abs(single)
        subnormal = (size.at_most(1.0) * 2.0**24).to("s32").unsigned
        normal = ((size.unsigned - (112 << 23)) >> 13).at_most(0x7C00)
        bits = where(size < 2.0**-14, subnormal, normal) | word >> 16 & 0x8000
    return where(value.is_nan, 0x7FFF, bits).to("u16")
