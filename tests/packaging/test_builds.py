"""The library under the flags that other people's builds have."""

import os
import shutil

import pytest

KISSFFT = "$(pkg-config --cflags --libs kissfft-float)"


@pytest.fixture
def agrees(shell, voices, root):
    """Checks that a command which runs probe.c says what the build under test does."""
    shutil.copy(root / "tests/packaging/probe.c", voices)
    files = f"{root}/tests/released/1.0/embedding.voiceprint caller.raw stranger.raw"
    library = f"{os.environ['SPKV_BUILD']}/lib"

    def answers(command):
        return dict(line.split() for line in shell(f"{command} {files}", voices).splitlines())

    shell(f"cc probe.c -o usual -I{root}/include -L{library} -lspkv -Wl,-rpath,{library}", voices)
    usual = answers("./usual")

    def check(command, **differences):
        found = answers(command)
        for decision in ("accept", "reject"):
            assert float(found.pop(decision)) == pytest.approx(float(usual[decision]), abs=0.01)
        assert found == {"nan": "1", "store": "1", "kernels": usual["kernels"]} | differences

    return check


def test_lto_unity_and_fast_math_for_this_cpu(shell, voices, root, agrees):
    shell(
        f"CFLAGS='-march=native -ffast-math' meson setup out {root} -Db_lto=true -Dunity=on "
        "-Db_lto_threads=2 -Doptimization=1 -Dtests=disabled -Dtool=enabled -Dwerror=true && "
        f"ninja -C out && cc probe.c -o probe -I{root}/include -Lout/lib -lspkv",
        voices,
    )
    agrees("LD_LIBRARY_PATH=out/lib ./probe")
    assert "set_fast_math" not in shell("nm out/lib/libspkv.so", voices)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the flag is for x86-64")
@pytest.mark.parametrize("number, name", [(1, "avx2"), (2, "avx512")])
def test_kernels_keep_their_names_whatever_the_march(shell, tmp_path, root, number, name):
    symbols = shell(
        f"cc -c -march=icelake-server -DSPKV_VECTOR_SET={number} -I{root}/lib -I{root}/include "
        f"{root}/lib/kernels/vector.c {KISSFFT} && nm --defined-only vector.o",
        tmp_path,
    )
    assert f"spkv_kernels_{name}\n" in symbols


def test_pkg_config_gives_only_the_headers_folder(shell, prefix, tmp_path):
    for flag in shell("pkg-config --cflags --static spkv", tmp_path, **prefix).split():
        assert flag.startswith("-I") and "kissfft" not in flag
