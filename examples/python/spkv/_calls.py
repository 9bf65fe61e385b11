"""Crossing into the library safely: from any thread, with any handle, and under Ctrl-C.

Ctrl-C can raise between any two lines, so nothing here counts users or unlocks by hand. A pointer
is freed when its last reference goes, and locks are taken by `with` alone.
"""

import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeVar

Value = TypeVar("Value")
MOST_READERS = 64


class Error(Exception):
    """A call failed. `status` names the cause, such as "not-found" or "too-little"."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[1])


class ThreadState(threading.local):
    exception: BaseException | None = None
    """An exception cannot cross the library, so a callback leaves it here for the call to raise."""
    is_reported = False
    """Whether the library hears that the callback failed, and so keeps nothing half done."""
    unraisable: Sequence[Any] = ()
    """What Python could not raise during the call, such as Ctrl-C on the way into a callback."""
    in_use: tuple["Guarded", ...] = ()
    _numbers = itertools.count()

    def __init__(self) -> None:
        self.reader = next(self._numbers) % MOST_READERS


pending = ThreadState()


def _is_from_callback(report: Any) -> bool:
    return "ctypes callback" in (report.err_msg or "")


def guarded(callback: Callable[..., object], is_reported: bool = False) -> Callable[..., int]:
    """For ctypes. It returns 1, and runs no more, once a callback of this call has raised."""

    def run(*arguments: Any) -> int:
        try:
            if pending.exception or any(map(_is_from_callback, pending.unraisable)):
                return 1
            callback(*arguments)
        except BaseException as exception:
            pending.exception, pending.is_reported = exception, is_reported
            return 1
        return 0

    return run


def _holding(locks: Sequence[Any], work: Callable[[], Value]) -> Value:
    if not locks:
        return work()
    with locks[0]:
        return _holding(locks[1:], work)


class Turns:
    """Lets in one writer or many readers. Each reader has a lock, and a writer takes them all."""

    def __init__(self) -> None:
        self._gate = threading.RLock()
        self._readers: dict[int, Any] = {}

    def alone(self, work: Callable[[], Value]) -> Value:
        with self._gate:
            return _holding(list(self._readers.values()), work) if self._readers else work()

    def together(self, work: Callable[[], Value]) -> Value:
        if pending.reader not in self._readers:
            with self._gate:
                self._readers.setdefault(pending.reader, threading.RLock())
        with self._readers[pending.reader]:
            return work()


class Guarded:
    """What a call needs to know of a handle."""

    _kind: ClassVar[str]
    _turns: Turns | None = None  # None if the library lets threads share it
    _has_readers = False
    _missed_callback = False


def taking_turns(handles: Iterable[Any], changed: object, work: Callable[[], Value]) -> Value:
    """Does `work` while no other thread uses the handles, but for readers of an unchanged one."""
    # One order for all threads, so that none waits for another that waits for it.
    for handle in sorted(handles, key=id):
        if not isinstance(handle, Guarded) or handle._turns is None:
            continue
        if any(handle is busy for busy in pending.in_use):
            raise Error("state", f"the {handle._kind} cannot be used from within its own call")
        shared = handle._has_readers and handle is not changed
        work = partial(handle._turns.together if shared else handle._turns.alone, work)
    return work()


def expect_kind(value: object, kind: str) -> None:
    """The library would take any pointer on trust."""
    if value is not None and getattr(value, "_kind", None) != kind:
        raise TypeError(f"a {kind} is needed, not {type(value).__name__}")


def _raise_from_callback(
    handles: Sequence[Guarded], raised: BaseException | None, reports: Sequence[Any]
) -> None:
    missed = raised is not None and not pending.is_reported
    for report in reports:
        if _is_from_callback(report):
            raised, missed = report.exc_value, True
        else:
            sys.unraisablehook(report)
    for handle in handles:
        handle._missed_callback |= missed
    if raised:
        raise raised


class Function:
    """One of the library's. Only one that is `checked` changes its first handle, or calls back."""

    def __init__(self, raw: Any, checked: bool, kinds: Mapping[int, str]) -> None:
        self.raw, self.checked, self.kinds = raw, checked, kinds
        self.argtypes = raw.argtypes
        # identify reads ids while it shares the gallery; to wait for it alone would deadlock.
        self.changes = checked and raw.__name__ != "spkv_gallery_copy_id"

    def __call__(self, *arguments: Any) -> Any:
        for position, kind in self.kinds.items():
            expect_kind(arguments[position], kind)
        handles = [value for value in arguments if isinstance(value, Guarded) and value._turns]
        changed = arguments[0] if self.changes else None
        return taking_turns(handles, changed, partial(self._run, arguments, handles))

    def _run(self, arguments: Sequence[Any], handles: Sequence[Guarded]) -> Any:
        # Not left to ctypes, which would turn any exception into an ArgumentError.
        values = [getattr(value, "_as_parameter_", value) for value in arguments]
        if not self.checked:
            return self.raw(*values)
        # Python runs a signal's handler on the main thread, and as a callback begins, before any
        # `try`. A list's append cannot itself be interrupted.
        on_main = threading.current_thread() is threading.main_thread()
        hook, outer = sys.unraisablehook, (pending.in_use, pending.unraisable)
        reports: list[Any] = []
        try:
            pending.in_use, pending.unraisable = (*pending.in_use, *handles), reports
            if on_main:
                sys.unraisablehook = reports.append
            return self.raw(*values)
        finally:
            if on_main:
                sys.unraisablehook = hook
            pending.in_use, pending.unraisable = outer
            raised, pending.exception = pending.exception, None
            if raised or reports:
                _raise_from_callback(handles, raised, reports)
