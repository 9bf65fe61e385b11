"""These tests use the project from outside its checkout, as it is committed."""

import os
import re
import subprocess

import pytest
import soundfile
from scipy import signal


@pytest.fixture(scope="session")
def shell():
    """Runs a command with nothing of the build tree in its environment, and returns its output."""
    plain = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SPKV_", "PYTHONPATH", "LD_LIBRARY_PATH"))
    }

    def run(line, folder, **variables):
        environment = plain | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", line],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def prefix(shell, tmp_path_factory):
    """Variables under which an installed libspkv is found."""
    folder = tmp_path_factory.mktemp("installed")
    shell(f"meson install -C {os.environ['SPKV_BUILD']} --no-rebuild --destdir {folder}", folder)
    [description] = folder.rglob("spkv.pc")
    description.write_text(re.sub("^prefix=", f"prefix={folder}", description.read_text()))
    [tool] = folder.rglob("bin/spkv")
    return {
        "PKG_CONFIG_PATH": description.parent,
        "LD_LIBRARY_PATH": description.parents[1],
        "CMAKE_PREFIX_PATH": tool.parents[1],
        "PATH": f"{tool.parent}:{os.environ['PATH']}",
    }


@pytest.fixture(scope="session")
def repository(shell, root, tmp_path_factory):
    """A git repository of the tree as it is now."""
    folder = tmp_path_factory.mktemp("repository")
    shell(
        f"git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t {folder}",
        root,
    )
    shell(
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.org "
        "commit -qm tree",
        folder,
    )
    return folder


@pytest.fixture(scope="session")
def pages(root):
    """The README, and then each page of the manual."""
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


@pytest.fixture(scope="session")
def samples(root):
    """The code blocks of one language in a page of the manual."""
    return lambda page, language: re.findall(
        f"^```{language}\n(.*?)^```", (root / page).read_text(), re.M | re.S
    )


@pytest.fixture
def voices(tmp_path, reader, cards, stranger):
    """A folder with the files that the manual's samples name."""
    for name, path in {"owner": reader[0], "caller": reader[3], "stranger": stranger}.items():
        (tmp_path / f"{name}.wav").symlink_to(path)
        (tmp_path / f"{name}.raw").write_bytes(path.read_bytes()[44:])
    phrase, rate = soundfile.read(reader[1])
    for name, pace in {"take1": 160, "take2": 158, "take3": 162, "attempt": 161}.items():
        soundfile.write(tmp_path / f"{name}.wav", signal.resample_poly(phrase, pace, 160), rate)
    for speaker, paths in {"alice": reader, "bob": cards}.items():
        (tmp_path / "voices" / speaker).mkdir(parents=True)
        for path in paths:
            (tmp_path / "voices" / speaker / path.name).symlink_to(path)
    return tmp_path
