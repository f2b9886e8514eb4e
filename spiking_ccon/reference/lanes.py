"""Eight floats as one Numba value, so that the loops over slots are vector code on any CPU.

Left to itself, LLVM runs loops as short as ours in scalar code, and sums in an order that depends on the CPU.
"""

import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.extending import _Intrinsic as Intrinsic
from numba.core.typing import Signature
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
Lanes: TypeAlias = float  # In compiled code it may be eight floats as well as one, with the same arithmetic.
Typed: TypeAlias = tuple[Signature, Callable[..., ir.Value | None]]  # A signature, and what emits the code for it.
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("float64x8")


_lanes = LanesType()


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, kind: types.Type) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffled(builder: ir.IRBuilder, vector: ir.Value, lanes: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes)))


def _spread(context: BaseContext, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> ir.Value:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float64)
    return _shuffled(builder, builder.insert_element(ir.Constant(_VECTOR, None), scalar, _INDEX(0)), [0] * LANES)


def _elementwise(emit: Callable[..., object]) -> Intrinsic:
    """A function of two values, each lanes or a float. Two floats give a float."""

    @intrinsic
    def function(typing: object, left: types.Type, right: types.Type) -> Typed:
        result = _lanes if _lanes in (left, right) else types.float64

        def generate(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
        ) -> ir.Value:
            spread = (_spread(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True))
            return emit(builder, *(spread if result == _lanes else arguments))

        return result(left, right), generate

    return function


def _define(symbol: Callable[..., object], instruction: str) -> None:
    function = _elementwise(
        lambda builder, left, right: getattr(builder, instruction)(left, right, flags=("contract",))
    )

    @overload(symbol, jit_options={"forceinline": True})
    def implementation(left, right):  # type: ignore[no-untyped-def]  # Numba compares these signatures
        return (lambda left, right: function(left, right)) if _lanes in (left, right) else None


for _symbols, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv,), "fdiv"),
):
    for _symbol in _symbols:
        _define(_symbol, _instruction)

larger = _elementwise(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))
smaller = _elementwise(lambda builder, left, right: builder.select(builder.fcmp_ordered("<", left, right), left, right))


def _times_power_of_two(builder: ir.IRBuilder, value: ir.Value, shifted_power: ir.Value) -> ir.Value:
    integers = ir.VectorType(ir.IntType(64), LANES)
    exponent = builder.shl(builder.bitcast(shifted_power, integers), ir.Constant(integers, [52] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), exponent), _VECTOR)


# Adding ROUNDER to a float leaves the nearest whole number in its lowest bits.
ROUNDER = 1.5 * 2.0**52
times_power_of_two = _elementwise(_times_power_of_two)


def _exponent(builder: ir.IRBuilder, value: ir.Value, lowest: ir.Value) -> ir.Value:
    integers = ir.VectorType(ir.IntType(64), LANES)
    above = builder.sub(builder.bitcast(value, integers), builder.bitcast(lowest, integers))
    return builder.sitofp(builder.ashr(above, ir.Constant(integers, [52] * LANES)), _VECTOR)


# The power of two by which a positive float must be divided to lie between `lowest` and twice that.
exponent = _elementwise(_exponent)


def _address(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Type, array: ir.Value, index: ir.Value
) -> ir.Value:
    data = cgutils.create_struct_proxy(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(typing: object, array: types.Array, index: types.Integer) -> Typed:
    """The eight values from `index` on, of a contiguous array taken as flat."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.load(_address(context, builder, signature.args[0], *arguments), align=8, typ=_VECTOR)

    return _lanes(array, types.int64), generate


@intrinsic
def store(typing: object, array: types.Array, index: types.Integer, value: LanesType) -> Typed:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> None:
        builder.store(arguments[2], _address(context, builder, signature.args[0], *arguments[:2]), align=8)

    return types.void(array, types.int64, _lanes), generate


@intrinsic
def zeros(typing: object) -> Typed:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, [0.0] * LANES)


@intrinsic
def total(typing: object, value: LanesType) -> Typed:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        vector = arguments[0]
        for half in (4, 2, 1):
            vector = builder.fadd(
                _shuffled(builder, vector, range(half)), _shuffled(builder, vector, range(half, 2 * half))
            )
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(_lanes), generate


def padded(count: int) -> int:
    return -(-count // LANES) * LANES
