"""Memory that several processes map, and that goes away with the last of them however they end.

`multiprocessing.shared_memory` outlives a killed process group and is capped by the size of /dev/shm.
An anonymous file (Linux) or a page-file mapping (Windows) has neither fault.
"""

import ctypes
import mmap
import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

_LARGE_PAGE = 2 * 2**20
_MADV_COLLAPSE = 25
_MFD_CLOEXEC = 1


class SharedBlock:
    """The owner's hold on a block. Others can map it by `name` until `close`."""

    def __init__(self, size: int) -> None:
        self.name = f"pulsebooth-{secrets.token_hex(16)}"
        if sys.platform == "win32":
            self._mapping = mmap.mmap(-1, size, tagname=self.name)
        else:
            self._descriptor = _anonymous_file(self.name)
            os.ftruncate(self._descriptor, size)
            with suppress(OSError):  # before Linux 6.1, or if no large pages are free
                _ask_for_large_pages(self._descriptor, size)
            # Taking the pages now turns a shortage into an error here instead of SIGBUS in a source.
            os.posix_fallocate(self._descriptor, 0, size)
            self.name += f"@/proc/{os.getpid()}/fd/{self._descriptor}"

    def close(self) -> None:
        if sys.platform == "win32":
            self._mapping.close()
        else:
            os.close(self._descriptor)


def _anonymous_file(name: str) -> int:
    """Portable builds of Python, such as conda's, have no `os.memfd_create`, so ask the C library."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _ask_for_large_pages(descriptor: int, size: int) -> None:
    """Small pages take five times as long to claim, map and free: a second for each camera at full rate."""
    if sys.platform == "linux" and (length := size - _LARGE_PAGE) > _LARGE_PAGE:
        # The kernel joins pages only where address and offset agree, and maps a length where it did before.
        with mmap.mmap(descriptor, length) as trial:
            skew = ctypes.addressof(ctypes.c_char.from_buffer(trial)) % _LARGE_PAGE
        for start in range(0, size, _LARGE_PAGE):
            os.posix_fallocate(descriptor, start, 1)
        with mmap.mmap(descriptor, length, offset=skew) as memory:
            memory.madvise(_MADV_COLLAPSE)


def map_block(name: str, size: int, *, writable: bool) -> mmap.mmap:
    """Raises OSError on Linux if the owner has closed the block."""
    if sys.platform == "win32":
        return mmap.mmap(-1, size, tagname=name, access=mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ)
    else:  # noqa: RET505 (mypy skips the other platform's branch only in this form)
        label, path = name.split("@")
        with Path(path).open("r+b" if writable else "rb") as file:
            # The owner may have closed the block and reused the descriptor's number.
            if label not in Path(f"/proc/self/fd/{file.fileno()}").readlink().name:
                raise FileNotFoundError(name)
            # Mapping every page at once is far cheaper than a fault for each as the writer first reaches it.
            flags = mmap.MAP_SHARED | (mmap.MAP_POPULATE if writable else 0)
            return mmap.mmap(
                file.fileno(), size, flags, mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
            )
