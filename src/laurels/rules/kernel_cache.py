"""Where compiled kernels are kept between runs.

Numba's `cache=True` ignores a folder that it cannot write to, so a read-only install would compile at
every start. Here such a folder is still read, and anything that it lacks goes in the next writable one:

1. NUMBA_CACHE_DIR if it is set, otherwise the `__pycache__` beside the source;
2. the user's cache folder;
3. a private folder in the temporary directory, for a user without a home.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numba.core import caching, config
from numba.core.sigutils import normalize_signature

_PACKAGE = Path(__file__).parents[1]


class KernelCache(caching.NullCache):
    """Replaces a dispatcher's cache. It touches no file until the function is first called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _folders(self) -> list[caching.FunctionCache]:
        """A cache for each folder, up to the first that is writable."""
        first = caching.UserProvidedCacheLocator if config.CACHE_DIR else caching.InTreeCacheLocator  # type: ignore[attr-defined]
        folders = []
        for locator in (first, caching.UserWideCacheLocator, _TemporaryLocator):
            with suppress(OSError):
                folders.append(folder := _cache_class(locator)(self._function))
                os.makedirs(folder.cache_path, exist_ok=True)
                if os.access(folder.cache_path, os.W_OK):
                    break
        return folders

    def is_empty(self) -> bool:
        try:
            return not any(folder._cache_file._load_index() for folder in self._folders)
        except Exception:  # It is damaged, which `load_overload` mends.
            return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for folder in self._folders:
            try:
                # Two processes that save other signatures at once may give them the same file.
                if (compiled := folder.load_overload(sig, target_context)) and (
                    compiled.signature.args == tuple(normalize_signature(sig)[0])
                ):
                    return compiled
            except Exception:  # Its pickles are damaged, or name a class that an upgrade has moved.
                with suppress(OSError):
                    folder.flush()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):  # Nothing is writable, or the disk is full. The kernel still runs.
            self._folders[-1].save_overload(sig, cres)


class _TemporaryLocator(caching.UserWideCacheLocator):
    def get_cache_path(self) -> str:
        folder = Path(tempfile.gettempdir(), f"laurels-kernels-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        # Cached code is run, so a folder that another user could have filled must not be read.
        found = folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
            raise PermissionError(f"{folder} is not private.")
        return str(folder / Path(super().get_cache_path()).name)


@cache
def _cache_class(locator: Any) -> Any:
    """Numba's cache, tied to one locator whether or not its folder is writable."""

    class Locator(locator):  # type: ignore[misc]
        @classmethod
        def from_function(cls, function: Any, file: str) -> Any:
            return cls(function, file)

        def get_source_stamp(self) -> Any:
            # A kernel includes code from other files, which an upgrade may change though its own is the same.
            # In a checkout the Makefile sees to that, so that not every edit recompiles everything.
            own = super().get_source_stamp()
            return own if _PACKAGE.parent.name == "src" else (own, _package_hash())

    class Implementation(caching.CompileResultCacheImpl):
        _locator_classes = [Locator]

    return type("Cache", (caching.FunctionCache,), {"_impl_class": Implementation})


@cache
def _package_hash() -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))).digest()
