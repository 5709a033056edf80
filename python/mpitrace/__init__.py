"""Brackets, regions and markers for the MPI tracer mpitrace.

    with mpitrace.region("halo"):
        exchange()

Without the tracer in the process, everything here does nothing.
"""
import ctypes
import functools
import inspect
import os
import sys
from typing import Any, Callable, Tuple, TypeVar, cast

__all__ = ["marker", "region", "start", "stop"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_process = ctypes.CDLL(None)
_traced = hasattr(_process, "mpitrace_python_begin")


def _encoded(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError("the name of a region or marker must be a str, not " + type(name).__name__)
    return name.encode(errors="backslashreplace")


def _callers_line() -> Tuple[bytes, int]:
    frame = sys._getframe(1)
    frame = frame.f_back or frame
    return os.fsencode(frame.f_code.co_filename), frame.f_lineno or 0


def start() -> None:
    """Switches recording on for this process."""
    if _traced:
        _process.MT_trace_start()


def stop() -> None:
    """Switches recording off for this process."""
    if _traced:
        _process.MT_trace_stop()


def marker(name: str) -> None:
    """Records a named moment."""
    encoded = _encoded(name)
    if _traced:
        _process.mpitrace_python_mark(encoded, *_callers_line())


class region:
    """A named stretch of a thread's time: a `with` block, or each call of a decorated function."""

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> None:
        if _traced:
            _process.mpitrace_python_begin(self._name, *_callers_line(), None)

    def __exit__(self, *exception: object) -> None:
        if _traced:
            _process.MT_region_end(self._name)

    def __call__(self, function: _Function) -> _Function:
        if (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError("a call of a generator or coroutine returns before it has run; "
                            "put `with mpitrace.region(...)` around the code that runs it")
        if not _traced:
            return function
        file, line = _callers_line()
        function_name = _encoded(getattr(function, "__qualname__", type(function).__name__))

        @functools.wraps(function)
        def in_region(*arguments: Any, **keywords: Any) -> Any:
            _process.mpitrace_python_begin(self._name, file, line, function_name)
            try:
                return function(*arguments, **keywords)
            finally:
                _process.MT_region_end(self._name)

        return cast(_Function, in_region)
