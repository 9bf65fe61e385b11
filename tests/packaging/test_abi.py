"""The exported surface."""

import os
import re
from pathlib import Path

import pytest

LIBRARY = Path(os.environ["SPKV_BUILD"]) / "lib/libspkv.so"


def test_it_exports_the_header_and_nothing_else(shell, root):
    declared = re.findall(r"SPKV_API [^;(]*(spkv_\w+)\(", (root / "include/spkv.h").read_text())
    exported = shell(f"nm -D --defined-only -j {LIBRARY}", root).split()
    assert {name.split("@@")[0] for name in exported if not name.startswith("SPKV_")} == set(
        declared
    )


def test_the_archive_has_no_unprefixed_symbol_and_one_mutable_global(shell, root):
    lines = [
        line.split() for line in shell(f"objdump -t {LIBRARY.with_suffix('.a')}", root).splitlines()
    ]
    defined = [line for line in lines if len(line) >= 5 and "*UND*" not in line]
    assert len(defined) > 200
    assert [
        line[-1] for line in defined if line[1] == "g" and not line[-1].startswith("spkv_")
    ] == []
    # Handlers of a fork take no argument, so the state that guards stores from one is global.
    assert [
        line[-1]
        for line in defined
        if line[2] == "O" and line[3] in (".data", ".bss", ".data.rel", ".data.rel.local")
    ] == ["gate"]


def test_it_never_prints_exits_or_reads_the_environment(shell, root):
    used = {
        name.split("@")[0] for name in shell(f"nm -D --undefined-only -j {LIBRARY}", root).split()
    }
    assert "calloc" in used
    assert (
        used
        & {
            "exit",
            "_exit",
            "abort",
            "getenv",
            "printf",
            "fprintf",
            "puts",
            "signal",
            "sigaction",
            "strtod",
            "setlocale",
        }
        == set()
    )


@pytest.mark.parametrize("release", ["1.0", "1.1"])
def test_it_keeps_the_released_abi(shell, root, release):
    if os.uname().machine != "x86_64":
        pytest.skip("the baseline is for x86-64")
    shell(
        f"abidiff --no-added-syms --headers-dir2 include --drop-private-types --suppressions "
        f"tests/released/abi.ignore tests/released/{release}/libspkv.abi {LIBRARY}",
        root,
    )


def fields_of(header):
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    return {name: body.split() for name, body in re.findall(r"struct (\w+) \{(.*?)\}", text, re.S)}


@pytest.mark.parametrize(("release", "structs"), [("1.0", 13), ("1.1", 18)])
def test_a_released_struct_grows_only_at_its_end(root, release, structs):
    """abidiff lets any change pass in a struct that has also grown."""
    now = fields_of(root / "include/spkv.h")
    released = fields_of(root / f"tests/released/{release}/spkv.h")
    assert len(released) == structs
    assert {name: now[name][: len(words)] for name, words in released.items()} == released


def test_it_is_small(shell, tmp_path):
    shell(f"strip -o stripped {LIBRARY}", tmp_path)
    assert (tmp_path / "stripped").stat().st_size <= 1_800_000


@pytest.mark.parametrize(
    "compiler",
    ["gcc -xc -std=c99", "clang -xc -std=c99", "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++11"],
)
def test_the_header_stands_alone(shell, root, compiler):
    shell(
        f"{compiler} -Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only include/spkv.h",
        root,
    )
