"""The library and its vendoring bundle, under the flags that other people's builds have."""

import os
import re
import shutil
from pathlib import Path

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


@pytest.fixture(scope="session")
def made_bundle(shell):
    shell("ninja vendor-bundle", os.environ["SPKV_BUILD"])
    return Path(os.environ["SPKV_BUILD"]) / "vendor"


@pytest.fixture
def vendor(made_bundle, voices):
    return shutil.copytree(made_bundle, voices / "vendor")


def test_the_bundle_needs_no_flags(shell, vendor, voices, samples, agrees):
    assert {"LICENSE", "credits.md"} < {path.name for path in vendor.iterdir()}
    [command] = samples("docs/vendoring.md", "sh")
    shell("cp probe.c door.c && " + command.replace("-O2", ""), voices)
    agrees("./door", store="0")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_bundle_has_no_warnings(shell, vendor, compiler):
    strict = "-std=c11 -pedantic-errors -Wall -Wextra -Werror -fsyntax-only"
    shell(f"{compiler} {strict} -DSPKV_STORE -DSPKV_POSTGRES *.c", vendor)


def test_the_portable_path_is_iso_c(shell, vendor, voices, agrees):
    other_compiler = "clang -fgnuc-version=0 -std=c11 -pedantic-errors -DSPKV_STORE -Ivendor"
    own_lines = shell(
        f"{other_compiler} -E vendor/*.c | awk '/^# [0-9]/ {{ own = /vendor/ }} own'", voices
    )
    assert "spkv_session_create" in own_lines
    assert not re.search("__attribute|__asm|__typeof|__extension|#pragma", own_lines)
    shell(f"{other_compiler} probe.c vendor/*.c -lkissfft-float -lsqlite3 -lm -pthread", voices)
    agrees("./a.out", kernels="portable")


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_fast_math_stops_a_plain_build(shell, vendor, flag):
    assert "checks for NaN" in shell(f"! cc {flag} -E spkv.c 2>&1 >/dev/null", vendor)


def test_add_subdirectory(shell, vendor, voices, samples, agrees):
    (voices / "CMakeLists.txt").write_text(samples("docs/vendoring.md", "cmake")[0])
    shell(
        "cp probe.c door.c && cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_UNITY_BUILD=ON "
        "-DCMAKE_C_FLAGS=-ffast-math && ninja -C out",
        voices,
    )
    agrees("out/door", store="0")


def test_fetch_content_with_lto_and_the_store(shell, vendor, voices, agrees):
    (voices / "CMakeLists.txt").write_text(
        f"""
        cmake_minimum_required(VERSION 3.14)
        project(probe C)
        include(FetchContent)
        FetchContent_Declare(spkv URL {voices}/bundle.tar)
        FetchContent_MakeAvailable(spkv)
        add_executable(probe probe.c)
        target_link_libraries(probe spkv::spkv)
        """
    )
    shell(
        "tar cf bundle.tar vendor && rm -r vendor && cmake -B out -GNinja -DSPKV_STORE=ON "
        "-DSPKV_POSTGRES=ON -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON "
        "&& ninja -C out",
        voices,
    )
    agrees("out/probe")


def test_a_fully_static_program(shell, vendor, voices, agrees):
    if "KISSFFT_SOURCES" not in os.environ:
        pytest.skip("a static program needs KissFFT's sources, which .ci/browser gives it")
    shell(
        'cp "$KISSFFT_SOURCES"/{kiss_fft{,r}.[ch],_kiss_fft_guts.h,kiss_fft_log.h} vendor && '
        "cc -static -Ivendor probe.c vendor/*.c -lm -pthread",
        voices,
    )
    assert "no dynamic section" in shell("readelf -d a.out", voices)
    agrees("./a.out", store="0")


def test_files_of_the_bundle_can_reuse_each_others_names(shell, made_bundle, tmp_path):
    for number in (1, 2, 3):
        (tmp_path / f"{number}.h").write_text(
            f"""
            #define STEP {number}
            typedef struct item item;
            enum kind {{ FIRST = STEP, SECOND }};
            """
        )
        (tmp_path / f"{number}.c").write_text(
            f"""
            #include "{number}.h"
            #define TWICE (2 * value())
            struct item {{ int (*value)(void), table[SECOND]; enum kind kind; }};
            typedef int (*getter)(void);
            static const char text[] = "value", quote = '"'; /* value " */
            static int value(void) {{ return FIRST; }}
            static const item table = {{.value = value, .table = {{{number}0}}}};
            int spkv_{number}(void) {{
                getter get = (&table)->value;
                return TWICE + get() + table.table[0] + (int)sizeof text + quote - '"';
            }}
            """
        )
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\nint main(void) { printf("%d %d %d", spkv_1(), spkv_2(), spkv_3()); }'
    )
    amalgamate = made_bundle.parent / "lib/generators/amalgamate"
    line = f"{amalgamate} . 1.c 2.c 3.c main.c >all.c && cc -Werror all.c && ./a.out"
    assert shell(line, tmp_path) == "19 32 45"
