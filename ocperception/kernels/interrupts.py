"""Keeps Ctrl-C a `KeyboardInterrupt`."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable)


def interruptible(function: Function) -> Function:
    """Numba turns a Ctrl-C that lands while a kernel hands back an array into a `SystemError`. This undoes that."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            # A signal handler, such as a cluster's for SIGTERM, may exit instead.
            if isinstance(cause, KeyboardInterrupt | SystemExit):
                raise cause from None
            raise

    return cast(Function, call)
