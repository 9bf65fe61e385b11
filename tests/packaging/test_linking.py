"""Each way of getting the library into a program, with the manual's own samples."""

import shutil

import pytest

PAGES = [
    "README.md",
    *(
        f"docs/{name}.md"
        for name in (
            "getting-started",
            "decisions",
            "tool",
            "python",
            "training",
            "embedding",
            "strategies",
        )
    ),
]


@pytest.fixture
def program(voices, samples):
    (voices / "door.c").write_text(samples("docs/getting-started.md", "c")[0])
    return voices


def assert_works(shell, folder, path, **variables):
    assert shell(f"{path} owner.raw caller.raw", folder, **variables) == "accept\n"
    assert shell(f"{path} owner.raw stranger.raw", folder, **variables) == "reject\n"


@pytest.mark.parametrize("compiler", ["cc", "c++ -xc++"])
@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(shell, prefix, program, compiler, static):
    flags = (
        "$(pkg-config --cflags --libs --static spkv | sed s/-lspkv/-l:libspkv.a/)"
        if static
        else "$(pkg-config --cflags --libs spkv)"
    )
    shell(f"{compiler} -Wall -Werror door.c -o door {flags}", program, **prefix)
    assert ("libspkv.so.1" in shell("readelf -d door", program)) != static
    assert_works(shell, program, "./door", **prefix)


def test_cmake(shell, prefix, program, samples):
    (program / "CMakeLists.txt").write_text(samples("docs/embedding.md", "cmake")[0])
    shell("cmake -B out && cmake --build out", program, **prefix)
    assert_works(shell, program, "out/door", **prefix)


def test_rust(shell, prefix, voices, root):
    shell(f"rustc -D warnings -L {prefix['LD_LIBRARY_PATH']} {root}/examples/verify.rs", voices)
    assert_works(shell, voices, "./verify", **prefix)


def test_a_strategy_needs_only_the_installed_header(shell, prefix, voices, root):
    for name in ("own_strategy.c", "common.h"):
        shutil.copy(root / "examples" / name, voices)
    shell(
        "cc own_strategy.c $(pkg-config --cflags --libs spkv sndfile) && "
        "./a.out owner.wav caller.wav",
        voices,
        **prefix,
    )


def test_a_small_subproject_from_git(shell, program, repository, samples):
    (program / "meson.build").write_text(samples("docs/embedding.md", "meson")[0])
    (program / "subprojects").mkdir()
    (program / "subprojects/spkv.wrap").write_text(
        samples("docs/embedding.md", "ini")[0].replace("URL", f"file://{repository}")
    )
    shell("meson setup out && ninja -C out", program)
    assert_works(shell, program, "out/door")
    needed = shell(
        "readelf -d out/door | sed -n 's/.*Shared library: .\\([a-z]*\\).*/\\1/p'", program
    ).split()
    assert set(needed) <= {"libc", "libm", "libpthread", "libkissfft", "ld"}


def test_a_subproject_with_nothing_built_in_from_a_tarball(shell, program, repository):
    shell(
        f"meson setup dist {repository} -Dtests=disabled && "
        f"meson dist -C dist --no-tests --formats gztar",
        program,
    )
    shell(
        "mkdir -p subprojects/spkv && tar xf dist/meson-dist/*.tar.gz -C subprojects/spkv "
        "--strip-components 1",
        program,
    )
    (program / "meson.build").write_text(
        "project('door', 'c')\nexecutable('door', 'door.c', dependencies: dependency('spkv', "
        "fallback: 'spkv'))\n"
    )
    shell(
        "meson setup out -Dspkv:strategies= -Dspkv:models= -Dspkv:store=disabled "
        "-Dspkv:werror=true && ninja -C out",
        program,
    )
    assert "no strategy 'embedding'" in shell("! out/door owner.raw caller.raw 2>&1", program)


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_commands_run(shell, prefix, program, samples, page):
    shell("\n".join(samples(page, "sh")), program, **prefix)
