"""spkv.h, declared for ctypes."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, Structure, c_char, c_char_p, c_double, c_void_p
from pathlib import Path
from typing import Any

from ._calls import Function

_BUNDLED = Path(__file__).with_name("libspkv.so")
lib = ctypes.CDLL(
    os.environ.get("SPKV_LIBRARY") or (str(_BUNDLED) if _BUNDLED.exists() else "libspkv.so.1")
)


def _struct(**fields: Any) -> Any:
    """A struct that starts with its size, and fills that in itself."""

    class Sized(Structure):
        _fields_ = (("size", u32), *fields.items())

        def __init__(self, *values: Any, **named: Any) -> None:
            super().__init__(ctypes.sizeof(self), *values, **named)

    return Sized


ptr, text = c_void_p, c_char_p
i32, u32, u64 = ctypes.c_int32, ctypes.c_uint32, ctypes.c_uint64

Error = _struct(status=i32, message=c_char * 504)
Setup = _struct(
    strategy=ptr, model=ptr, calibration=ptr, options=ptr, ignored=POINTER(ptr), ignored_count=u64
)
AudioFormat = _struct(rate=u32, channels=u32, encoding=i32)
ModelInfo = _struct(
    dimension=u32, fingerprint=u64, strategy=text, filters=u32, bands=u32, mixtures=u32,
    calibrations=u32,
)  # fmt: skip
VoiceprintInfo = _struct(takes=u32, model_fingerprint=u64, strategy=text, speech_seconds=c_double)
CalibrationInfo = _struct(cohort=u32, model_fingerprint=u64, strategy=text, strictest_rate=c_double)
Result = _struct(
    decision=i32, reason=i32, speaker_stopped=u32, score=c_double, raw_score=c_double,
    llr=c_double, speech_seconds=c_double, needed_seconds=c_double, snr_db=c_double,
    first_sample=u64, end_sample=u64, index=u64, narrowband=u32, is_final=u32,
    still_talking=u32, changes=u32, change_sample=u64,
)  # fmt: skip
Progress = _struct(
    percent=u32, reason=i32, takes=u32, speech_seconds=c_double, needed_seconds=c_double
)
Context = _struct(model=POINTER(ModelInfo), options=POINTER(c_double), user_data=ptr, scratch=ptr)
Frames = _struct(count=u32, features=ptr, powers=ptr, speech=ptr)
Plan = _struct(state=u32, scratch=u32, payload=u32, embedding=u32)
_context = POINTER(Context)
STRATEGY_CALLS = {
    "plan": CFUNCTYPE(i32, _context, POINTER(Plan)),
    "reset": CFUNCTYPE(None, _context, ptr),
    "feed": CFUNCTYPE(None, _context, ptr, POINTER(Frames)),
    "conclude": CFUNCTYPE(None, _context, ptr),
    "enroll": CFUNCTYPE(None, _context, ptr, ptr),
    "merge": CFUNCTYPE(i32, _context, ptr, c_double, ptr, c_double),
    "score": CFUNCTYPE(i32, _context, ptr, ptr, POINTER(c_double)),
    "embed": CFUNCTYPE(i32, _context, ptr, ptr),
}
Strategy = _struct(
    version=u32, name=text, payload_name=text, model=text, options=ptr, option_count=u32,
    user_data=ptr, **STRATEGY_CALLS,
)  # fmt: skip
ProgressCallback = CFUNCTYPE(i32, ptr, c_double)
ReadCallback = CFUNCTYPE(i32, ptr, u64, ptr)
Protocol = _struct(
    threads=u32, clips=u64, speakers=POINTER(text), read=ReadCallback, populations=POINTER(u32),
    progress=ProgressCallback, user_data=ptr, noises=POINTER(ptr), impulses=POINTER(ptr),
    noise_count=u32, impulse_count=u32,
)  # fmt: skip
COHORT = 0x7FFFFFFF

# Calls that return a status, without their last argument, the error.
CHECKED: dict[str, list[Any]] = {
    "bytes_create": [ptr, u64, ptr],
    "bytes_save": [ptr, text],
    "options_create": [ptr],
    "options_set_number": [ptr, text, c_double],
    "options_set_text": [ptr, text, text],
    "extractor_create": [ptr, ptr, ptr, ptr],
    "extractor_feed": [ptr, ptr, u64, ptr, ptr, u64, ptr],
    "extractor_finish": [ptr, ptr, ptr, u64, ptr],
    "model_builtin": [text, ptr],
    "model_from_file": [text, ptr],
    "model_from_bytes": [ptr, u64, ptr],
    "model_to_bytes": [ptr, ptr],
    "model_describe": [ptr, ptr],
    "model_with_calibration": [ptr, ptr, ptr],
    "voiceprint_from_bytes": [ptr, u64, ptr],
    "voiceprint_to_bytes": [ptr, ptr],
    "voiceprint_describe": [ptr, ptr],
    "voiceprint_move": [ptr, ptr, ptr, ptr, ptr, u64, ptr],
    "session_create": [ptr, ptr, ptr],
    "session_feed": [ptr, ptr, u64],
    "session_finish": [ptr],
    "session_reset": [ptr],
    "session_verify": [ptr, ptr, ptr],
    "session_continue": [ptr],
    "session_verify_among": [ptr, ptr, ptr, ptr],
    "session_verify_each": [ptr, ptr, ptr, u64],
    "session_identify": [ptr, ptr, ptr, u64, ptr],
    "session_embedding": [ptr, ptr, u32, ptr],
    "session_adapt": [ptr, ptr, ptr],
    "enrollment_create": [ptr, ptr, ptr],
    "enrollment_resume": [ptr, ptr],
    "enrollment_feed": [ptr, ptr, u64],
    "enrollment_end_take": [ptr],
    "enrollment_add_session": [ptr, ptr],
    "enrollment_report": [ptr, ptr],
    "enrollment_finish": [ptr, ptr],
    "trainer_create": [ptr, ptr, ptr],
    "trainer_add": [ptr, text, ptr, ptr, u64],
    "trainer_finish": [ptr, ProgressCallback, ptr, ptr],
    "calibrator_create": [ptr, ptr],
    "calibrator_add_cohort": [ptr, ptr],
    "calibrator_add_voiceprint": [ptr, text, text, ptr],
    "calibrator_add_session": [ptr, text, text, ptr],
    "calibrator_finish": [ptr, ptr],
    "calibrate": [ptr, ptr, ptr],
    "sound_create": [ptr, ptr, u64, ptr],
    "sound_convolve": [ptr, ptr],
    "sound_add_noise": [ptr, ptr, c_double, u64],
    "job_run": [ptr],
    "calibration_from_setup": [ptr, ptr],
    "calibration_from_bytes": [ptr, u64, ptr],
    "calibration_to_bytes": [ptr, ptr],
    "calibration_describe": [ptr, ptr],
}

_HANDLES = (
    "bytes", "options", "extractor", "model", "voiceprint", "session", "enrollment", "gallery",
    "store", "trainer", "calibrator", "calibration", "sound",
)  # fmt: skip

# The others, with what they return first.
PLAIN: dict[str, list[Any]] = {
    "version": [text],
    "kernels_name": [text],
    "status_name": [text, i32],
    "decision_name": [text, i32],
    "reason_name": [text, i32],
    "bytes_data": [ptr, ptr],
    "sound_samples": [ptr, ptr],
    "bytes_size": [u64, ptr],
    "extractor_dimension": [u32, ptr],
    "extractor_capacity": [u64, ptr, u64],
    "strategy_find": [ptr, text],
    "strategy_at": [POINTER(Strategy), u32],
    "gmm_accumulate": [i32, ptr, ptr, u32, ptr],
    "gmm_likelihoods": [i32, ptr, ptr, c_double, ptr, u32, u32, ptr],
    **{f"{handle}_free": [None, ptr] for handle in _HANDLES},
}

# Where a call takes a handle that the user chose, and of which kind.
HANDLE_ARGUMENTS: dict[str, dict[int, str]] = {
    "extractor_create": {0: "model"},
    "model_with_calibration": {1: "calibration"},
    "session_create": {0: "setup"},
    "session_verify": {1: "voiceprint"},
    "session_verify_among": {1: "voiceprint", 2: "gallery"},
    "voiceprint_move": {0: "voiceprint", 1: "setup", 2: "setup"},
    "calibrate": {0: "setup"},
    "session_verify_each": {1: "gallery"},
    "session_identify": {1: "gallery"},
    "session_adapt": {1: "voiceprint"},
    "enrollment_create": {0: "setup"},
    "enrollment_resume": {1: "voiceprint"},
    "enrollment_add_session": {1: "session"},
    "gallery_create": {0: "setup"},
    "gallery_add": {2: "voiceprint"},
    "gallery_replace": {2: "voiceprint"},
    "gallery_follow": {1: "store"},
    "gallery_add_store": {1: "store"},
    "gallery_add_sample": {1: "store"},
    "store_put": {2: "voiceprint", 3: "model"},
    "store_put_batch": {4: "model"},
    "store_update": {2: "voiceprint", 3: "voiceprint"},
    "store_update_with_model": {2: "voiceprint", 3: "voiceprint", 4: "model"},
    "store_put_calibration": {1: "calibration"},
    "calibrator_create": {0: "setup"},
    "calibrator_add_cohort": {1: "voiceprint"},
    "calibrator_add_voiceprint": {3: "voiceprint"},
    "calibrator_add_session": {3: "session"},
}

FUNCTIONS: dict[str, Function] = {}


def declare(checked: dict[str, list[Any]], plain: dict[str, list[Any]]) -> None:
    """Adds calls to FUNCTIONS, from tables like CHECKED and PLAIN."""
    for name, types in (plain | {key: [i32, *row, ptr] for key, row in checked.items()}).items():
        raw = getattr(lib, f"spkv_{name}")
        raw.restype, *arguments = types
        raw.argtypes = arguments
        FUNCTIONS[name] = Function(raw, name in checked, HANDLE_ARGUMENTS.get(name, {}))


declare(CHECKED, PLAIN)
