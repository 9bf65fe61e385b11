"""Times a decision on 4 s of audio: natively with AVX2, and in Chromium with and without SIMD.

usage: benchmark.py NATIVE_BUILD SIMD_BUILD PLAIN_BUILD
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from chromium import opened

ROOT = Path(__file__).parents[2]
READER = sorted(Path("/usr/share/pocketsphinx/test/data").glob("librivox/*.wav"))
TAKES = [path.read_bytes()[44:] for path in READER[:3]]
SAMPLES = READER[3].read_bytes()[44:][: 4 * 16000 * 2]

DECISIONS = 10
SET_UP = f"""
const [owner, clip] = [enrol(takes.map(audio)), audio(samples)];
window.work = () => {{ for (let i = 0; i < {DECISIONS}; i++) decide(owner, clip); }};
"""


def native_ms(build):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(SAMPLES)
        model = ROOT / "lib/model/data/embedding.model"
        words = [build / "tests/network/bench_model", model, "avx2", file.name, "1000"]
        return float(subprocess.check_output(words).split()[-1])


def thread_ms(browser):
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(1000 * metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def browser_ms(build):
    """The least processor time, as natively; a page's own clock counts waiting too."""
    times = []
    with opened(build) as browser:
        browser.run(SET_UP, takes=TAKES, samples=SAMPLES)
        browser.execute_cdp_cmd("Performance.enable", {})
        for _ in range(15):
            start = thread_ms(browser)
            browser.execute_cdp_cmd("Runtime.evaluate", {"expression": "work()"})
            times.append((thread_ms(browser) - start) / DECISIONS)
    return min(times)


native, simd, plain = map(Path, sys.argv[1:])
rounds = [(native_ms(native), browser_ms(simd), browser_ms(plain)) for _ in range(3)]
avx2, with_simd, without = map(min, zip(*rounds, strict=True))
print(f"native, AVX2            {avx2:6.2f} ms")
print(f"Chromium                {with_simd:6.2f} ms, {with_simd / avx2:.2f} times native")
print(f"Chromium, without SIMD  {without:6.2f} ms, {without / with_simd:.2f} times that with it")
