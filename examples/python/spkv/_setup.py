"""The choice of strategy, model, calibration and options."""

from collections.abc import Iterable
from ctypes import byref, c_void_p
from functools import partial
from typing import Any

from . import _abi
from ._calls import expect_kind
from ._core import Options, create, pointer_of
from ._data import Calibration, Model, Voiceprint
from ._strategy import Strategy, address_of


class Setup:
    """How to enrol and score. Options have _ for C's -, as in Setup(false_accept=0.001).

    Sessions and enrolments leave out the speech of the voices in `ignore`.
    """

    _kind = "setup"

    def __init__(
        self,
        strategy: str | Strategy | None = None,
        model: Model | None = None,
        calibration: Calibration | None = None,
        *,
        ignore: Iterable[Voiceprint] = (),
        **options: float | str,
    ) -> None:
        expect_kind(model, "model")
        expect_kind(calibration, "calibration")
        self._ignored = tuple(ignore)
        for voiceprint in self._ignored:
            expect_kind(voiceprint, "voiceprint")
        self._choices = (strategy, model, calibration)
        self._options: dict[str, Any] = options
        self._strategy = None if strategy is None else address_of(strategy)
        self._handles = (model, calibration, Options(options))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), ignore=self._ignored, **self._options), self._choices

    @property
    def _as_parameter_(self) -> Any:
        ignored = (c_void_p * len(self._ignored))(*map(pointer_of, self._ignored))
        handles = map(pointer_of, self._handles)
        return byref(_abi.Setup(self._strategy, *handles, ignored, len(ignored)))

    @property
    def calibration(self) -> Calibration:
        """The one that this set-up uses."""
        return Calibration._wrap(create("calibration_from_setup", self))
