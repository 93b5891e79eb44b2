"""The `@call` decorator, which lets one method serve both the blocking API and `laurels.aio`."""

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The size of the asyncio thread pool and of the HTTP connection pool. Concurrent writes share a commit.
CONCURRENT_CALLS = 64

CALLS: set[Callable[..., Any]] = set()


class Awaited:
    """Tells type checkers that a subclass's `@call` methods are coroutine functions."""


if TYPE_CHECKING:

    class call(Generic[Arguments, Result]):
        def __init__(self, method: Callable[Concatenate[Any, Arguments], Result]) -> None: ...

        @overload
        def __get__(
            self, instance: Awaited, owner: type
        ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
        @overload
        def __get__(self, instance: object, owner: type) -> Callable[Arguments, Result]: ...
        def __get__(self, instance: object, owner: type) -> Any: ...

else:

    def call(method):
        """Mark a blocking method. It must not call another one, which in `aio` is a coroutine."""
        CALLS.add(method)
        return method
