"""A SIMD vector of 16 floats for Numba, with arithmetic, `exp` and `log`.

Numba vectorizes simple loops by itself, but it neither keeps a matrix product's sums in registers
nor vectorizes `exp`. LLVM maps this type to whichever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_item_pointer, get_or_insert_function
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 16
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

Vector = Any
"""Exists only inside compiled functions. Numbers mix with it, as they do with an array."""


class _VectorType(types.Type):
    pass


VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _operation(emit: Callable[..., ir.Value], returns: types.Type = VECTOR) -> Any:
    """Makes a function of vectors or numbers from `emit`, which writes its LLVM instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        def as_vector(value: ir.Value, kind: types.Type) -> ir.Value:
            if kind == VECTOR:
                return value
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(FLOATS(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, INTEGERS(None))

        return emit(builder, *map(as_vector, arguments, signature.args))

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: (returns(a), generate))
    return intrinsic(lambda _, a, b: (returns(a, b), generate))


def _call(builder: Any, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [each.type for each in arguments])
    function = get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=["reassoc"] * (result != FLOATS))


def _define(symbols: list[Any], instruction: str) -> None:
    # The flag lets a product and a sum become one fused multiply-add.
    apply = _operation(lambda code, a, b: getattr(code, instruction)(a, b, flags=["contract"]))
    for symbol in symbols:
        overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if VECTOR in (a, b) else None)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv], "fdiv")

full = _operation(lambda code, a: a)
# Both return `a` if it is NaN, so that a run which diverges stays diverged.
maximum = _operation(lambda code, a, b: code.select(code.fcmp_ordered(">", b, a), b, a))
minimum = _operation(lambda code, a, b: code.select(code.fcmp_ordered("<", b, a), b, a))
is_positive = _operation(
    lambda code, a: code.uitofp(code.fcmp_ordered(">", a, FLOATS(None)), FLOATS)
)
total = _operation(
    lambda code, a: _call(code, "vector.reduce.fadd", FLOATS.element, FLOATS.element(-0.0), a),
    returns=types.float32,
)
_rounded = _operation(lambda code, a: _call(code, "rint", FLOATS, a))
_to_bits = _operation(lambda code, a: code.sitofp(code.bitcast(a, INTEGERS), FLOATS))
_from_bits = _operation(lambda code, a: code.bitcast(code.fptosi(a, INTEGERS), FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
    kind, *index_kinds = signature.args[:3]
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, own, types.intp)
        for value, own in zip(arguments[1:3], index_kinds, strict=True)
    ]
    pointer = get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, FLOATS.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Returns matrix[row, column : column + LANES]. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, *call: Any) -> ir.Value:
        return builder.load(_address(context, builder, *call), align=4)

    return VECTOR(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.none(matrix, row, column, value), generate


# A float's bits, read as an integer, are close to 2²³ (log₂ x + 127), and equal for a power of two.
BITS_PER_DOUBLING, EXPONENT_BIAS, LN_2 = 2.0**23, 127.0, math.log(2)


@register_jitable
def exp_parts(x: Vector) -> tuple[Vector, Vector]:
    """Returns a power of two s and a small q, such that exp(x) = s (1 + q)."""
    x = minimum(maximum(x, -60.0), 60.0)  # Beyond this, products would be denormal and slow.
    k = _rounded(x * (1 / LN_2))
    r = x - k * LN_2
    q = r + r * r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))))
    return _from_bits((maximum(full(-EXPONENT_BIAS), k) + EXPONENT_BIAS) * BITS_PER_DOUBLING), q


@register_jitable
def exp(x: Vector) -> Vector:
    s, q = exp_parts(x)
    return s + s * q


@register_jitable
def tanh(x: Vector) -> Vector:
    s, q = exp_parts(2.0 * x)
    less_one = (s - 1.0) + s * q  # This keeps its precision near zero, where exp - 1 would not.
    return less_one / (less_one + 2.0)


@register_jitable
def log(x: Vector) -> Vector:
    """Corrects a guess g from the bits, by log x = g + 2 atanh((x - eᵍ) / (x + eᵍ))."""
    guess = (_to_bits(x) * (1 / BITS_PER_DOUBLING) - EXPONENT_BIAS) * LN_2
    t = (x - exp(guess)) / (x + exp(guess))
    return guess + t * (2.0 + t * t * (2 / 3))
