"""The mark that lets one method serve both the blocking API and `laurels.aio`."""

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Threads for asyncio's calls, and connections kept open. Writes in flight together share a commit.
CONCURRENT_CALLS = 64

CALLS: set[Callable[..., Any]] = set()


class Awaited:
    """On an instance of this, every `@call` method is a coroutine function."""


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
        """Mark a method that may block. It must not use another such method, which may be a coroutine."""
        CALLS.add(method)
        return method
