"""Decorators that compile a function with Numba, and two ways to prefetch memory.

A kernel is a compiled function. It never allocates: its caller passes every array. That lets Numba leave out
reference counting, which would otherwise cost more than the work in a function that takes a tuple of arrays.
"""

import os
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.ir import Loc
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, overload

from laurels.rules.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

HINT_LEAD = 4
"""How many loop iterations ahead to call `hint`: together they take about as long as a cache miss."""

int64 = cast(Callable[[Any], int], np.int64)
"""Widens a narrow integer or a constant, so that a kernel it is passed to is compiled for one type only."""

# Typed as Any, since Numba's annotations lack the options that are used here.
_njit: Any = numba.njit
_intrinsic: Callable[[Any], Any] = intrinsic
_NO_COUNTING: Any = {"_nrt": False}


# A deferred entry is interpreted for this many rows in all, which takes a few tenths of a second.
_INTERPRETED_ROWS = 2000
_defers = True
_is_patient = False
_caches: dict[KernelCache, bool] = {}
"""Of every entry, with whether it is deferred."""

# Numba names source files relative to the working directory, and so cannot compile once that is deleted,
# as when a deployment replaces the folder that a running server was started in.
cast(Any, Loc)._get_path = lambda location: location.filename

# A fork waits for any compiling to end. The child would inherit LLVM's half-built objects, and crash on them.
if hasattr(os, "register_at_fork"):
    _lock: Any = global_compiler_lock
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class _Kernel(CPUDispatcher):
    """Compiled code calls its machine code, and an entry that is being interpreted calls its source."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _compiled(function: Function, **options: bool) -> Any:
    dispatcher = _njit(**_NO_COUNTING, **options)(function)
    if dispatcher is not function:  # It is with NUMBA_DISABLE_JIT.
        dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compiles a function that other kernels call.

    It is inlined, since passing a tuple of arrays copies every field.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    if (dispatcher := _compiled(function, **options)) is not function:
        dispatcher.__class__ = _Kernel
    return cast(Function, dispatcher)


def entry(function: Function, *, nogil: bool = False, deferred: bool = False) -> Function:
    """Compiles a function that Python calls. It holds the GIL, so no other thread sees a partial update.

    The first call fixes the argument types. Later calls skip Numba's type dispatch, which takes ten
    times as long as a rank does; so a caller must always pass the same kinds of value.
    """
    dispatcher = _compiled(function, no_cfunc_wrapper=True, nogil=nogil)
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return cast(Function, partial(_interpret, function))
    rows_left = _INTERPRETED_ROWS if deferred else 0
    _caches[dispatcher._cache] = deferred

    def until_compiled(*arguments: Any) -> Any:
        nonlocal rows_left
        rows_left -= (rows := max([1, *(len(each) for each in arguments if type(each) is np.ndarray)]))
        is_light = rows_left >= 0 or (deferred and _is_patient and rows <= _INTERPRETED_ROWS)
        if _defers and is_light and dispatcher._cache.is_empty():
            return _interpret(function, *arguments)
        machine_code = dispatcher.compile(tuple(map(_type_of, arguments)))
        call.__setstate__((machine_code, (), None, vars(call)))  # From now on no Python runs in between.
        return machine_code(*arguments)

    call: Any = update_wrapper(partial(until_compiled), function)
    return cast(Function, call)


def long_entry(function: Function) -> Function:
    """An `entry` that releases the GIL, for long work on arrays that no other thread changes."""
    return entry(function, nogil=True)


def deferred_entry(function: Function, *, nogil: bool = False) -> Function:
    """An `entry` that is slow to compile, and so runs as plain Python until it has real work or is cached.

    Python gives up the GIL as it goes, so a lock must guard what it changes. Its work must be in proportion
    to the longest array among its arguments, and `test_without_compiling.py` must cover it.
    """
    return entry(function, nogil=nogil, deferred=True)


def long_deferred_entry(function: Function) -> Function:
    return deferred_entry(function, nogil=True)


def keep_deferring() -> None:
    """From now on, small calls never add up to compile a deferred entry: another process is doing that."""
    global _is_patient
    _is_patient = True


def is_new_install() -> bool:
    return any(deferred and cache.is_empty() for cache, deferred in _caches.items())


def compiling_progress() -> tuple[int, int]:
    """How many entries are in the cache, and how many there are."""
    return sum(not cache.is_empty() for cache in list(_caches)), len(_caches)


def stop_deferring() -> None:
    """From now on, every entry is compiled at its next call."""
    global _defers
    _defers = False


def _interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    with np.errstate(over="ignore"):  # Compiled arithmetic wraps around silently.
        return _plain(function(*arguments))


def _plain(result: Any) -> Any:
    """With Python's numbers in place of NumPy's, as compiled code would return it."""
    if type(result) is tuple:
        return tuple(map(_plain, result))
    return result.item() if isinstance(result, np.generic) else result


def prefetch(array: Any, row: int, skip_bytes: int = 0) -> None:
    """Load one byte of a row into the processor's cache. A row that is out of range is ignored.

    Look-ups in large arrays spend their time on cache misses, and a tight loop of these overlaps many
    misses. It is a real load, since a processor may drop a prefetch instruction that misses its TLB.
    """


@_intrinsic
def _load_byte(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        # Atomic only so that the compiler keeps it although its value is not used.
        builder.load_atomic(builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), "monotonic", 1)

    return numba.types.void(numba.types.int64), generate


@overload(prefetch, jit_options=_NO_COUNTING)
def _compiled_prefetch(array, row, skip_bytes=0):  # type: ignore[no-untyped-def]
    def load(array, row, skip_bytes=0):  # type: ignore[no-untyped-def]
        if 0 <= row < len(array):
            _load_byte(numba.int64(array.ctypes.data) + row * array.strides[0] + skip_bytes)

    return load


def hint(array: Any, row: int, skip_bytes: int = 0) -> None:
    """Like `prefetch`, but a prefetch instruction: it never stalls, and is dropped if many are in flight.

    Use it in a loop that handles one item while it hints at a later one. The row may be out of range.
    """


@_intrinsic
def _hint_byte(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        for_reading, into_nearest_cache, of_data = flag(0), flag(3), flag(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind),
            [builder.inttoptr(arguments[0], pointer), for_reading, into_nearest_cache, of_data],
        )

    return numba.types.void(numba.types.int64), generate


@overload(hint, jit_options=_NO_COUNTING)
def _compiled_hint(array, row, skip_bytes=0):  # type: ignore[no-untyped-def]
    def give(array, row, skip_bytes=0):  # type: ignore[no-untyped-def]
        _hint_byte(numba.int64(array.ctypes.data) + row * array.strides[0] + skip_bytes)

    return give


def _type_of(argument: Any) -> Any:
    kind = numba.typeof(argument)
    # Any stride, so that a slice or a field of a record array is read correctly too.
    return numba.types.Array(kind.dtype, kind.ndim, "A") if isinstance(kind, numba.types.Array) else kind
