"""Each way of installing the Python package, with the manual's own samples."""

import pytest


def run_samples(shell, folder, samples, **variables):
    (folder / "samples.py").write_text(
        "\n".join(samples("README.md", "python") + samples("docs/python.md", "python"))
    )
    loaded = "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'libspkv' in line})"
    return shell(
        f'rm -f voices.db && python3 -c "import samples; {loaded}"', folder, **variables
    ).splitlines()


@pytest.mark.parametrize("source", ["folder", "git"])
def test_pip_installs_the_library_too(shell, voices, repository, samples, prefix, source):
    if source == "folder":
        shell(f"python3 -m pip install -q --no-deps --target site {repository}", voices)
    else:
        shell(
            f"python3 -m pip wheel -q --no-deps git+file://{repository} && "
            f"python3 -m pip install -q --no-deps --target site *.whl",
            voices,
        )
    lines = run_samples(shell, voices, samples, PYTHONPATH="site")
    assert (lines[0], lines[-1]) == ("accept", str(voices / "site/spkv/libspkv.so"))
    lines = run_samples(
        shell, voices, samples, PYTHONPATH="site", SPKV_LIBRARY="libspkv.so.1", **prefix
    )
    assert lines[0] == "accept" and lines[-1].startswith(str(prefix["LD_LIBRARY_PATH"]))
