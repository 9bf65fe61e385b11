"""Strategies: the built-in ones by name, and your own in Python."""

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._abi import FUNCTIONS
from ._calls import Error, guarded
from ._core import encoded, record
from ._data import ModelInfo

Floats = NDArray[np.float32]


def strategies() -> list[str]:
    """The names of the built-in strategies, the default first."""
    tables = itertools.takewhile(bool, map(FUNCTIONS["strategy_at"], itertools.count()))
    return [table.contents.name.decode() for table in tables]


def _view(address: int, *shape: int) -> Floats:
    return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_float)), shape)


class Context:
    """What a strategy's methods are given. It is valid for that call alone."""

    def __init__(self, pointer: Any) -> None:
        self._pointer = pointer
        self.model = record(ModelInfo, pointer.contents.model.contents)
        self.statistics_size = self.model.mixtures * (2 * self.model.dimension + 1)

    def _check(self, name: str, *arguments: Any) -> None:
        if self._pointer is None:
            raise Error("state", "a context is valid only during the call that it is given to")
        if status := FUNCTIONS[name](self._pointer, *arguments):
            raise Error(FUNCTIONS["status_name"](status).decode(), f"spkv_{name} failed")

    def _rows(self, features: Floats) -> Floats:
        return np.ascontiguousarray(features, np.float32).reshape(-1, self.model.dimension)

    def statistics(self, features: Floats) -> Floats:
        """Of the rows under the background model. Those of different rows add."""
        rows, sums = self._rows(features), np.zeros(self.statistics_size, np.float32)
        self._check("gmm_accumulate", rows.ctypes.data, len(rows), sums.ctypes.data)
        return sums

    def likelihoods(
        self,
        features: Floats,
        statistics: Floats | None = None,
        relevance: float = 16,
        bands: int = 1,
    ) -> Floats:
        """(bands, rows) logs under the background model, adapted to any statistics."""
        rows = self._rows(features)
        out = np.empty((bands, len(rows)), np.float32)
        if statistics is not None:
            statistics = np.ascontiguousarray(statistics, np.float32).reshape(self.statistics_size)
        sums = None if statistics is None else statistics.ctypes.data
        self._check(
            "gmm_likelihoods", sums, relevance, rows.ctypes.data, len(rows), bands, out.ctypes.data
        )
        return out


class Strategy:
    """Subclass this. A state and a payload are float arrays that start as zeros; payloads add."""

    name: str
    model: str
    version = 1

    def plan(self, context: Context) -> tuple[int, int]:
        """The lengths of the state and of the payload."""
        raise NotImplementedError

    def feed(
        self, context: Context, state: Floats, features: Floats, powers: Floats, speech: Floats
    ) -> None:
        raise NotImplementedError

    def enroll(self, context: Context, state: Floats, payload: Floats) -> None:
        raise NotImplementedError

    def score(self, context: Context, state: Floats, payload: Floats) -> float:
        raise NotImplementedError


def _with_context(method: Callable[..., None]) -> Callable[..., int]:
    def run(pointer: Any, *arguments: Any) -> None:
        context = Context(pointer)
        try:
            method(context, *arguments)
        finally:
            context._pointer = None

    return guarded(run, is_reported=method.__name__ in ("plan", "score"))


def _table_of(own: Strategy) -> Any:
    """The strategy gets copies, since it may keep them for longer than the library's memory."""
    plans: dict[int, tuple[int, int]] = {}

    def lengths(context: Context) -> tuple[int, int]:
        if context.model.fingerprint not in plans:
            state, payload = own.plan(context)
            if not (0 <= state < 1 << 30 and 0 <= payload < 1 << 30):
                raise ValueError(f"a plan of {state} and {payload} floats is out of range")
            plans.setdefault(context.model.fingerprint, (state, payload))
        return plans[context.model.fingerprint]

    def copies(context: Context, *addresses: int) -> list[Floats]:
        return [view.copy() for view in map(_view, addresses, lengths(context))]

    def plan(context: Context, sizes: Any) -> None:
        sizes.contents.state, sizes.contents.payload = (4 * n for n in lengths(context))

    def feed(context: Context, address: int, pointer: Any) -> None:
        frames, model = pointer.contents, context.model
        features = _view(frames.features, frames.count, model.dimension).copy()
        powers = _view(frames.powers, frames.count, model.filters).copy()
        [state] = copies(context, address)
        own.feed(context, state, features, powers, _view(frames.speech, frames.count).copy())
        _view(address, lengths(context)[0])[:] = state

    def enroll(context: Context, state_address: int, address: int) -> None:
        state, payload = copies(context, state_address, address)
        own.enroll(context, state, payload)
        _view(address, lengths(context)[1])[:] = payload

    def score(context: Context, state: int, payload: int, result: Any) -> None:
        result[0] = own.score(context, *copies(context, state, payload))

    methods: list[Callable[..., None]] = [plan, feed, enroll, score]
    calls = {m.__name__: _abi.STRATEGY_CALLS[m.__name__](_with_context(m)) for m in methods}
    return _abi.Strategy(own.version, encoded(own.name), None, encoded(own.model), **calls)


# A table must outlive every handle made with it, so it is kept for good.
_tables: dict[int, Any] = {}


def address_of(strategy: str | Strategy) -> int:
    if isinstance(strategy, Strategy):
        if id(strategy) not in _tables:
            _tables.setdefault(id(strategy), _table_of(strategy))
        return ctypes.addressof(_tables[id(strategy)])
    if address := FUNCTIONS["strategy_find"](encoded(strategy)):
        return int(address)
    raise Error("not-found", f"there is no strategy {strategy!r}; there are {strategies()}")
