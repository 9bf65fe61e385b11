"""Each way of getting the library into a program, with the manual's own samples."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The bundle's page has tests of its own.
PAGES_WITH_COMMANDS = [
    str(page.relative_to(ROOT))
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "\n```sh\n" in page.read_text() and page.name != "vendoring.md"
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


@pytest.mark.parametrize("target", ["spkv::spkv", "spkv::static"])
def test_cmake(shell, prefix, program, samples, target):
    lists = samples("docs/embedding.md", "cmake")[0]
    (program / "CMakeLists.txt").write_text(lists.replace("spkv::spkv", target))
    shell(
        "cmake -B out && cmake --build out", program, CMAKE_PREFIX_PATH=prefix["CMAKE_PREFIX_PATH"]
    )
    assert ("libspkv.so.1" in shell("readelf -d out/door", program)) == (target == "spkv::spkv")
    assert_works(shell, program, "out/door")


@pytest.mark.parametrize("version", ["1.99", "2", "0.9"])
def test_cmake_refuses_a_version_that_it_cannot_serve(shell, prefix, tmp_path, version):
    (tmp_path / "CMakeLists.txt").write_text(
        f"project(door C)\nfind_package(spkv {version} REQUIRED)\n"
    )
    assert "considered but not accepted" in shell("! cmake -B out 2>&1", tmp_path, **prefix)


def test_the_licence_and_the_credits_are_installed(prefix, root):
    for name in ("LICENSE", "docs/credits.md"):
        installed = prefix["CMAKE_PREFIX_PATH"] / "share/doc/spkv" / Path(name).name
        assert installed.read_text() == (root / name).read_text()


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


def test_a_store_without_postgresql_and_one_mixture(shell, voices, repository, prefix):
    shell(
        f"meson setup out {repository} --buildtype=plain -Dtests=disabled -Dwerror=true "
        "-Dpostgres=false -Dstrategies=full-band -Dmodels=full-band && ninja -C out",
        voices,
    )
    spkv = "out/examples/cli/spkv"
    shell(f"{spkv} enroll --strategy full-band --store voices.db alice owner.wav", voices)
    verify = "verify --store voices.db alice caller.wav || echo $?"
    assert "score" in (answer := shell(f"{spkv} {verify}", voices))
    assert answer == shell(f"spkv {verify}", voices, **prefix)
    refusal = shell(f"! {spkv} verify --store postgresql:///voices alice caller.wav 2>&1", voices)
    assert "has no PostgreSQL store" in refusal
    assert "dlopen" not in shell("nm -D out/lib/libspkv.so", voices)


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS)
def test_the_manuals_commands_run(shell, prefix, program, samples, page):
    shell("\n".join(samples(page, "sh")), program, **prefix)


def test_the_manuals_conversation_has_the_speakers_that_it_shows(shell, prefix, voices, samples):
    command, *shown = samples("docs/conversations.md", "console")[0].splitlines()
    shell(
        "cat owner.raw stranger.raw caller.raw | ffmpeg -f s16le -ar 16000 -i - call.wav && "
        "spkv enroll --store voices.db alice voices/alice/*0{88,89,93}0.wav",
        voices,
        **prefix,
    )
    printed = shell(command.removeprefix("$ "), voices, **prefix).splitlines()
    assert [line.split()[7] for line in printed] == [line.split()[7] for line in shown]
