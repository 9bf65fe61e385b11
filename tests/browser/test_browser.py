"""The module and the page in Chromium. SPKV_BROWSER_BUILD names Emscripten's build."""

import gzip
import json
import os
import re
import wave
from pathlib import Path

import numpy as np
import pytest
import spkv
from chromium import opened
from selenium.common.exceptions import JavascriptException
from selenium.webdriver.support.ui import WebDriverWait

BUILD = Path(os.environ["SPKV_BROWSER_BUILD"])
TOLERANCE = 0.01


def samples(path):
    return path.read_bytes()[44:]


def native_voiceprint(paths, setup=None):
    takes = [np.frombuffer(samples(path), np.int16) for path in paths]
    return spkv.enroll(takes, 16000, setup).to_bytes()


def native_result(voiceprint, path, setup=None):
    audio = np.frombuffer(samples(path), np.int16)
    return spkv.verify(spkv.Voiceprint.from_bytes(voiceprint), audio, 16000, setup)


@pytest.fixture(scope="module")
def browser():
    with opened(BUILD) as chromium:
        yield chromium


def test_the_download_is_small():
    files = [path for path in (BUILD / "lib/browser").iterdir() if path.is_file()]
    assert {"spkv.wasm", "index.html"} <= {path.name for path in files}
    assert sum(len(gzip.compress(path.read_bytes())) for path in files) <= 1_300_000


def test_the_module_has_simd_and_no_way_out(browser):
    assert browser.run("return spkv.kernels") == "wasm"
    imports = browser.run(
        "return WebAssembly.Module.imports(await WebAssembly.compileStreaming(fetch('spkv.wasm')))"
    )
    assert [entry["name"] for entry in imports] == ["emscripten_notify_memory_growth"]


@pytest.mark.parametrize("origin", ["browser", "native", "release"])
def test_a_voiceprint_decides_as_it_does_natively(browser, origin, root, reader, cards, stranger):
    if origin == "browser":
        takes = [samples(path) for path in reader[:3]]
        voiceprint = bytes(browser.run("return [...enrol(takes.map(audio))]", takes=takes))
    elif origin == "native":
        voiceprint = native_voiceprint(reader[:3])
    else:
        voiceprint = (root / "tests/released/1.0/embedding.voiceprint").read_bytes()
    decisions = set()
    for path in (*reader[3:], *cards, stranger):
        expected = native_result(voiceprint, path)
        result = browser.run(
            "return decide(bytes(saved), audio(clip))", saved=voiceprint, clip=samples(path)
        )
        assert result["decision"] == expected.decision
        assert result["rawScore"] == pytest.approx(expected.raw_score, abs=TOLERANCE)
        assert result["llr"] == pytest.approx(expected.llr, abs=0.5)
        assert result["speechSeconds"] == pytest.approx(expected.speech_seconds, abs=0.05)
        assert result["snrDb"] == pytest.approx(expected.snr_db, abs=0.5)
        decisions.add(result["decision"])
    assert decisions == {"accept", "reject", "undecided"}


def test_a_converted_network_scores_as_it_does_natively(browser, root, reader):
    path = root / "tests/network/samples/campplus.model"
    setup = spkv.Setup(model=spkv.Model.from_file(path))
    voiceprint = native_voiceprint(reader[:3], setup)
    score = browser.run(
        "return decide(bytes(saved), audio(clip), { model: bytes(model) }).rawScore",
        saved=voiceprint,
        clip=samples(reader[3]),
        model=path.read_bytes(),
    )
    expected = native_result(voiceprint, reader[3], setup).raw_score
    assert score == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize(
    "script, message",
    [
        ("session.feed(new Float32Array([0, NaN]))", "finite"),
        ("session.feed(new Int16Array(9))", "Float32Array"),
        ("session.verify(new Uint8Array(99))", "voiceprint"),
        ("session.verify('text')", "Uint8Array"),
        ("session.free(); session.free(); session.finish()", "session != NULL"),
        ("spkv.session({ rate: 100 })", "rate"),
        ("spkv.session({ rate: 16000, options: { windw: 3 } })", "windw"),
        ("spkv.session({ rate: 16000, options: { kernels: 'avx2' } })", "cannot run"),
        ("spkv.enrollment({ rate: 16000 }).finish()", "speech"),
        ("await load('missing.wasm')", "status 404"),
    ],
)
def test_a_mistake_is_named(browser, script, message):
    with pytest.raises(JavascriptException, match=message):
        browser.run("const session = spkv.session({ rate: 16000 });" + script)


def test_memory_does_not_grow_with_use(browser, reader):
    first, last = browser.run(
        """
        const session = spkv.session({ rate: 16000 }), clip = audio(samples);
        return [2, 30].map((count) => {
          while (count--) decide(enrol([clip]), clip.subarray(0, 16000));
          return session.core.memory.buffer.byteLength;
        });""",
        samples=samples(reader[0]),
    )
    assert first == last


def test_the_manuals_sample(browser, root, reader):
    [sample] = re.findall("^```js\n(.*?)^```", (root / "docs/browser.md").read_text(), re.M | re.S)
    body = sample.split("\n", 1)[1].replace("48000", "16000")
    assert (
        browser.run(
            f"const [owner, caller] = clips.map(audio); {{{body} return result.decision}}",
            clips=[samples(reader[0]), samples(reader[3])],
        )
        == "accept"
    )


def text_of(page, name):
    return page.find_element("id", name).text


def start_enrolling(page):
    WebDriverWait(page, 60).until(lambda _: text_of(page, "headline") == "Ready")
    page.find_element("id", "enrol").click()


def test_the_page_enrols_and_tells_voices_apart(tmp_path, reader, stranger):
    with wave.open(str(tmp_path / "microphone.wav"), "wb") as out:
        out.setparams((1, 2, 16000, 0, "NONE", ""))
        for path in (reader[0], reader[3], stranger):
            out.writeframes(samples(path) + bytes(2 * 24000))
    with opened(
        BUILD,
        "use-fake-ui-for-media-stream",
        "use-fake-device-for-media-stream",
        f"use-file-for-fake-audio-capture={tmp_path}/microphone.wav%noloop",
    ) as page:
        start_enrolling(page)
        seen = []

        def look(_):
            seen.append(
                page.execute_script(
                    "const at = (id) => document.getElementById(id);"
                    "return [at('level').value, at('progress').value, at('panel').className,"
                    "        [...at('history').children].map((item) => item.className)]"
                )
            )
            return "reject" in seen[-1][3] or seen[-1][2] == "error"

        WebDriverWait(page, 90, poll_frequency=0.2).until(look)
        page.save_screenshot(str(BUILD / "page.png"))
        levels, percents, panels, histories = zip(*seen, strict=True)
        assert histories[-1][0] == "reject" and set(histories[-1][1:]) == {"accept"}
        assert "accept" in panels and panels[-1] == "reject"
        assert min(levels) == -60 and max(levels) > -30
        assert any(0 < percent < 100 for percent in percents) and percents[-1] == 100

        assert page.get_log("browser") == []
        events = [json.loads(line["message"])["message"] for line in page.get_log("performance")]
        asked = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        assert f"{page.current_url}spkv.wasm" in asked
        assert all(url.startswith((page.current_url, "data:")) for url in asked)
        names = ("", "page.css", "page.js", "spkv.js", "spkv.wasm", "capture.js")
        assert sorted(page.requests) == sorted(f"GET /{name}" for name in names)


def test_the_page_says_when_the_microphone_is_refused():
    with opened(BUILD, "use-fake-device-for-media-stream", "deny-permission-prompts") as page:
        start_enrolling(page)
        WebDriverWait(page, 60).until(lambda _: "denied" in text_of(page, "detail"))
