"""The two mel banks that the networks listen through, computed by the library itself."""

from dataclasses import dataclass

import numpy as np
import spkv
from numpy.typing import NDArray


@dataclass(frozen=True)
class Bank:
    filters: int
    low_hz: float
    high_hz: float
    window: str = "hann"

    def extract(self, samples: NDArray[np.float32], rate: int) -> spkv.Features:
        options: dict[str, float | str] = {
            "features": "mel",
            "filters": self.filters,
            "low-hz": self.low_hz,
            "high-hz": self.high_hz,
            "frame-window": self.window,
        }
        return spkv.extract(samples, rate, options)

    def powers(self, samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
        return self.extract(samples, rate).rows

    def centres_hz(self) -> NDArray[np.float64]:
        corners = np.geomspace(700 + self.low_hz, 700 + self.high_hz, self.filters + 2) - 700
        return corners[1:-1]


SPEAKER_BANK = Bank(64, 40, 7600)
VAD_BANK = Bank(24, 100, 3800)
