"""Passes arrays between NumPy and weft through DLPack. The argument is the library built from dlpack_bridge.cpp."""

import ctypes
import sys
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
# A capsule keeps the pointer to its name.
FRESH, USED = b"dltensor", b"used_dltensor"
FRESH_VERSIONED, USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"

python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
bridge = ctypes.CDLL(sys.argv[1])
bridge.transposed.restype = bridge.counted_matrix.restype = ctypes.c_void_p
bridge.incremented.restype = bridge.viewed_as_const.restype = ctypes.c_void_p


def give(array: NDArray[Any]) -> ctypes.c_void_p:
    capsule = ctypes.py_object(array.__dlpack__())
    pointer = python.PyCapsule_GetPointer(capsule, FRESH)
    python.PyCapsule_SetName(capsule, USED)
    return ctypes.c_void_p(pointer)


def give_versioned(array: NDArray[Any]) -> ctypes.c_void_p:
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    pointer = python.PyCapsule_GetPointer(capsule, FRESH_VERSIONED)
    python.PyCapsule_SetName(capsule, USED_VERSIONED)
    return ctypes.c_void_p(pointer)


class Exported:
    """A tensor from weft, as numpy.from_dlpack wants it."""

    def __init__(self, pointer: int, name: bytes = FRESH) -> None:
        self.pointer = pointer
        self.name = name

    def __dlpack__(self, /, **_options: object) -> Any:
        return python.PyCapsule_New(ctypes.c_void_p(self.pointer), self.name, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def check_round_trips() -> None:
    for dtype in DTYPES:
        whole = np.arange(24).reshape(2, 3, 4).astype(dtype)
        for array in (whole, whole[::-1, 1:, ::2], whole.T, whole[:0], whole[1, 1, 1, ...]):
            back = np.from_dlpack(Exported(bridge.transposed(give(array))))
            np.testing.assert_array_equal(back, array.T, strict=True)
            assert array.size == 0 or back.ctypes.data == array.ctypes.data


def check_numpy_to_weft() -> None:
    array = np.arange(12, dtype=np.int32).reshape(3, 4).copy()
    assert bridge.element_at(give(array[::-1, ::2]), 0, 1) == 10
    watch = weakref.ref(array)
    back = np.from_dlpack(Exported(bridge.transposed(give(array))))
    del array
    assert watch() is not None
    del back
    assert watch() is None


def check_weft_to_numpy() -> None:
    array = np.from_dlpack(Exported(bridge.counted_matrix()))
    np.testing.assert_array_equal(array, np.array([[3, 4, 5], [0, 1, 2]], np.float32), strict=True)
    assert bridge.deletion_count() == 0
    del array
    assert bridge.deletion_count() == 1


def check_versioned() -> None:
    array = np.arange(6.0).reshape(2, 3)
    back = np.from_dlpack(Exported(bridge.incremented(give_versioned(array.T)), FRESH_VERSIONED))
    back[0, 1] = 9
    assert array.tolist() == [[1, 2, 3], [9, 5, 6]]

    array.flags.writeable = False
    back = np.from_dlpack(Exported(bridge.incremented(give_versioned(array[::-1])), FRESH_VERSIONED))
    assert back.tolist() == [[10, 6, 7], [2, 3, 4]] and array.tolist() == [[1, 2, 3], [9, 5, 6]]

    back = np.from_dlpack(Exported(bridge.viewed_as_const(give_versioned(array)), FRESH_VERSIONED))
    assert back.ctypes.data == array.ctypes.data and not back.flags.writeable


if __name__ == "__main__":
    check_round_trips()
    check_numpy_to_weft()
    check_weft_to_numpy()
    check_versioned()
