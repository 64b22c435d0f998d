"""A pixel's colour as one number."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_PIXEL, _WORD, _WHOLE = ir.IntType(24), ir.IntType(32), ir.IntType(64)


@intrinsic
def color_at(typing_context: Any, frame: Any, row: Any, column: Any) -> Any:
    """As 0xRRGGBB, from a uint8 frame (H, W, 3). Indices are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(frame)(context, builder, values[0])
        down, across, channel = (builder.extract_value(array.strides, axis) for axis in range(3))
        offset = builder.mul(values[2], _WHOLE(3) if frame.layout == "C" else across)
        pixel = builder.gep(array.data, [builder.add(builder.mul(values[1], down), offset)])
        if frame.layout == "C":
            packed = builder.zext(builder.load(builder.bitcast(pixel, _PIXEL.as_pointer()), align=1), _WORD)
            return builder.zext(builder.lshr(builder.bswap(packed), _WORD(8)), _WHOLE)
        color = _WHOLE(0)
        for _ in range(3):
            color = builder.or_(builder.shl(color, _WHOLE(8)), builder.zext(builder.load(pixel), _WHOLE))
            pixel = builder.gep(pixel, [channel])
        return color

    is_frame = isinstance(frame, types.Array) and frame.ndim == 3 and frame.dtype == types.uint8
    return (types.int64(frame, types.int64, types.int64), generate) if is_frame else None
