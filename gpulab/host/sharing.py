"""Memory that this process shares with a child, which maps it at the addresses that kernels use."""

import ctypes
import functools
import mmap
import os
import weakref
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_CLOSE_ON_EXEC_AND_ALLOW_SEALING, _ADD_SEALS, _NO_RESIZE_AND_NO_MORE_SEALS = 3, 1033, 7


class Window(NamedTuple):
    """What the child must map. Whoever gets it closes the file."""

    file: int
    address: int
    size: int


class BytesAt:
    """Memory of this process, for `np.asarray`. An array of ctypes would make a class for each size."""

    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {"data": (address, False), "shape": (size,), "typestr": "|u1", "version": 3}


@functools.cache
def _libc() -> ctypes.CDLL:
    """Some builds of Python lack os.memfd_create, and its mmap holds a descriptor for as long as a mapping lasts."""
    library = ctypes.CDLL(None, use_errno=True)
    library.mmap.restype = ctypes.c_void_p
    library.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    library.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
    return library


def shared_bytes(size: int) -> tuple[NDArray[np.uint8], int]:
    """Zeros, and their file. It is sealed, since a file that shrank would crash this process."""
    library = _libc()
    file: int = library.memfd_create(b"gpulab", _CLOSE_ON_EXEC_AND_ALLOW_SEALING)
    if file < 0:
        raise OSError(ctypes.get_errno(), "no more files can be opened")
    try:
        os.ftruncate(file, size)
        if library.fcntl(file, _ADD_SEALS, _NO_RESIZE_AND_NO_MORE_SEALS):
            raise OSError(ctypes.get_errno(), "shared memory cannot be sealed")
        address = library.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, file, 0)
        if address == ctypes.c_void_p(-1).value:
            raise OSError(ctypes.get_errno(), "no more memory can be mapped")
    except OSError:
        os.close(file)
        raise
    mapped = BytesAt(address, size)
    weakref.finalize(mapped, library.munmap, address, size).atexit = False
    return np.asarray(mapped), file
