"""Tells whether a voice is the one that was enrolled. See docs/python.md.

Calls release the GIL. Set SPKV_LIBRARY to use another libspkv than the one inside the package.
"""

from ._abi import FUNCTIONS as _FUNCTIONS
from ._conversation import Diarizer, Turn, diarize
from ._core import Error
from ._data import Calibration, CalibrationInfo, Model, ModelInfo, Voiceprint, VoiceprintInfo
from ._features import Extractor, Features, extract
from ._gallery import Gallery, GalleryReport
from ._protocol import calibrate
from ._setup import Setup
from ._store import SpeakerInfo, Store
from ._strategy import Context, Strategy, strategies
from ._training import Calibrator, Trainer
from ._verify import (
    Enrollment,
    Progress,
    Result,
    Session,
    embed,
    enroll,
    move,
    score_matrix,
    verify,
)

__version__: str = _FUNCTIONS["version"]().decode()
KERNELS: str = _FUNCTIONS["kernels_name"]().decode()

__all__ = [
    "KERNELS", "Calibration", "CalibrationInfo", "Calibrator", "Context", "Enrollment", "Error",
    "Extractor", "Features", "Gallery", "GalleryReport", "Model", "ModelInfo", "Progress",
    "Result", "Session", "Setup", "SpeakerInfo", "Store", "Strategy", "Trainer", "Voiceprint",
    "VoiceprintInfo",
    "calibrate", "embed", "enroll", "extract", "move", "score_matrix", "strategies", "verify",
]  # fmt: skip
__all__ += ["Diarizer", "Turn", "diarize"]
