"""State that kernels reach by one address.

Numba spends about a microsecond on each array that a call passes, and its compile time grows with them too. A step
touches some sixty arrays, so they travel in blocks.
"""

from collections.abc import Callable
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import models
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, register_model

Floats = Annotated[np.ndarray, types.float32[::1]]
FloatRows = Annotated[np.ndarray, types.float32[:, ::1]]
Doubles = Annotated[np.ndarray, types.float64[::1]]
Ints = Annotated[np.ndarray, types.int64[::1]]
IntRows = Annotated[np.ndarray, types.int64[:, ::1]]
Words = Annotated[np.ndarray, types.uint32[::1]]
WordRows = Annotated[np.ndarray, types.uint32[:, ::1]]
Flags = Annotated[np.ndarray, types.uint8[::1]]
ByteRows = Annotated[np.ndarray, types.uint8[:, ::1]]
_WORD = ir.IntType(64)
_FIELD_WORDS = 3
"""A number or an address, and up to two lengths."""
_LAYOUTS: dict[type, dict[str, tuple[int, Any]]] = {}


class Block:
    """Its annotations are its fields: `int`, `float`, the arrays above, a block, or a tuple of blocks.

    Kernels and Python read and write the same numbers and arrays. Only Python may replace an array or a block.
    """

    def __init__(self, **fields: Any) -> None:
        """Numbers that are left out are zero. What is not a field is for Python alone."""
        layout = _layout(type(self))
        words = np.zeros((len(layout), _FIELD_WORDS), np.int64)
        vars(self).update(_words=words, _held={}, address=words.ctypes.data)
        for name, (_, kind) in layout.items():
            setattr(self, name, fields.pop(name, 0) if isinstance(kind, types.Number) else fields.pop(name))
        vars(self).update(fields)

    def __setattr__(self, name: str, value: Any) -> None:
        index, kind = _layout(type(self)).get(name, (0, None))
        if isinstance(kind, types.Number):
            self._words.view(kind.name)[index, 0] = value
            return
        if isinstance(kind, _BlockType):
            self._words[index, 0] = value.address
        elif kind is not None:
            if isinstance(kind.dtype, _BlockType):
                array = np.array([block.address for block in value], np.int64)
            else:  # Ray unpickles arrays as read-only views of shared memory.
                array = value = np.require(value, kind.dtype.name, ["C", "A", "W"])
            assert array.ndim == kind.ndim, name
            self._words[index, : 1 + array.ndim] = array.ctypes.data, *array.shape
            self._held[name] = array
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in _layout(type(self)):
            raise AttributeError(name)
        index, kind = _layout(type(self))[name]
        return self._words.view(kind.name)[index, 0].item()

    def __getstate__(self) -> dict[str, Any]:
        others = {name: value for name, value in vars(self).items() if name not in ("_words", "_held", "address")}
        return others | {name: getattr(self, name) for name in _layout(type(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Block.__init__(self, **state)

    @classmethod
    def finder(cls) -> Callable[[int], Self]:
        """A function for kernels, from an `address` to the block. The caller keeps the block alive."""

        @intrinsic
        def find(typing_context: Any, address: Any) -> Any:
            return _BlockType(cls)(types.int64), lambda _, builder, __, values: builder.inttoptr(
                values[0], _WORD.as_pointer()
            )

        return find


class _BlockType(types.Type):
    def __init__(self, block: type[Block]) -> None:
        self.block = block
        super().__init__(f"{block.__module__}.{block.__name__}")


def _layout(block: type[Block]) -> dict[str, tuple[int, Any]]:
    """Each field's place and numba type."""
    if block in _LAYOUTS:
        return _LAYOUTS[block]

    def numba_type(hint: Any) -> Any:
        if get_origin(hint) is Annotated:
            return get_args(hint)[1]
        if get_origin(hint) is tuple:
            return types.Array(_BlockType(get_args(hint)[0]), 1, "C")
        return {int: types.int64, float: types.float64}.get(hint) or _BlockType(hint)

    hints = get_type_hints(block, include_extras=True)
    _LAYOUTS[block] = {name: (index, numba_type(hint)) for index, (name, hint) in enumerate(hints.items())}
    return _LAYOUTS[block]


@register_model(_BlockType)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BlockType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _BlockType

    def generic_resolve(self, owner: _BlockType, name: str) -> Any:
        return _layout(owner.block).get(name, (None, None))[1]


def _pointer(builder: Any, block: Any, index: int, word: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(block, [_WORD(_FIELD_WORDS * index + word)]), kind.as_pointer())


@lower_getattr_generic(_BlockType)
def _read(context: Any, builder: Any, owner: _BlockType, block: Any, name: str) -> Any:
    index, kind = _layout(owner.block)[name]

    def fixed(word: int, of: Any) -> Any:
        value = builder.load(_pointer(builder, block, index, word, of))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # So that it can leave loops.
        return value

    if isinstance(kind, types.Number):
        return builder.load(_pointer(builder, block, index, 0, context.get_value_type(kind)))
    if isinstance(kind, _BlockType):
        return fixed(0, _WORD.as_pointer())
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size, shape = _WORD(context.get_abi_sizeof(item)), [fixed(1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [*(builder.mul(length, size) for length in shape[1:]), size]
    shape, strides = cgutils.pack_array(builder, shape), cgutils.pack_array(builder, strides)
    data = fixed(0, item.as_pointer())
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(_BlockType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    index, kind = _layout(signature.args[0].block)[name]
    assert isinstance(kind, types.Number), f"a kernel cannot replace {name}"
    value = context.cast(builder, values[1], signature.args[1], kind)
    builder.store(value, _pointer(builder, values[0], index, 0, value.type))
