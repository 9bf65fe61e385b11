"""Each way of installing the Python package, with the manual's own samples."""

import re
from pathlib import Path

import pytest


@pytest.fixture
def run_samples(shell, voices, samples, pages):
    """Runs every page's samples, and returns what the README's printed and the libraries loaded."""

    def run(**variables):
        blocks = [block for page in pages for block in samples(page, "python")]
        (voices / "samples.py").write_text("\n".join(blocks))
        maps = "open('maps', 'w').write(open('/proc/self/maps').read())"
        printed = shell(
            f'rm -f voices.db && python3 -c "import samples; {maps}"', voices, **variables
        )
        loaded = re.findall(r"/.*\.so.*", (voices / "maps").read_text())
        return printed.splitlines()[0], {Path(path) for path in loaded}

    return run


def folders_of(name, libraries):
    return {path.parent for path in libraries if path.name.startswith(name)}


def test_pip_builds_the_library_too(shell, voices, repository, run_samples, prefix):
    shell(f"python3 -m pip install -q --no-deps --target site git+file://{repository}", voices)
    decision, libraries = run_samples(PYTHONPATH="site")
    assert (decision, folders_of("libspkv", libraries)) == ("accept", {voices / "site/spkv"})
    decision, libraries = run_samples(PYTHONPATH="site", SPKV_LIBRARY="libspkv.so.1", **prefix)
    assert (decision, folders_of("libspkv", libraries)) == ("accept", {prefix["LD_LIBRARY_PATH"]})


def test_the_wheel_brings_its_libraries_and_credits(shell, voices, repository, run_samples):
    wheel = shell(f"{repository}/.ci/wheel wheels", voices).splitlines()[-1]
    assert "-py3-none-manylinux_" in wheel
    shell(f"python3 -m pip install -q --no-deps --target site {wheel}", voices)
    decision, libraries = run_samples(PYTHONPATH="site")
    assert decision == "accept"
    assert folders_of("libkissfft", libraries) == {voices / "site/spkv.libs"}
    assert folders_of("libsqlite3", libraries) == {voices / "site/spkv.libs"}
    assert folders_of("libpq", libraries) == set()
    [notices] = voices.glob("site/*.dist-info/licenses")
    for name in ("LICENSE", "docs/credits.md"):
        assert (notices / name).read_text() == (repository / name).read_text()
