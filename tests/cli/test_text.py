"""Ids and names stay text wherever the tool writes them."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest

ODD = "a\033[2J\n\x9b\u202eb"
ESCAPED = r"a\x1b[2J\x0a\xc2\x9b\xe2\x80\xaeb"


@pytest.fixture
def output(tool):
    """Standard output, which must be UTF-8."""
    return lambda *words: subprocess.check_output([tool.path, *words], cwd=tool.folder).decode()


def test_a_message_is_one_line(tool, store, reader):
    tool("enroll", *store, ODD, reader[0])
    tool("export", *store, "--out", "backup", ODD)
    for words in (["import", "backup"], ["enroll", ODD, reader[0]], ["verify", "reader", ODD]):
        [line] = tool.error(*words, *store).splitlines()
        assert ESCAPED in line
    assert tool.json("list", *store) == [ODD, "reader"]


def test_odd_file_names_in_a_table_json_and_svg(output, reader, cards, tmp_path):
    (tmp_path / "all").write_text("".join(f"{p.parent.name} {p}\n" for p in reader[:2] + cards[3:]))
    name = os.fsdecode(b"caf\xe9\xef\xbf\xbf\n.wav")
    (tmp_path / name).symlink_to(cards[0])
    words = ["eval", "all", "--strategy", "full-band", "--impulse", name]
    assert "\n" + r"caf\xe9\xef\xbf\xbf\x0a.wav " in output(*words, "--det", "det.svg")
    assert r"caf\xe9" in "".join(ElementTree.parse(tmp_path / "det.svg").getroot().itertext())
    assert json.loads(output(*words, "--json"))[1]["condition"] == "caf\\xe9\\xef\\xbf\\xbf\n.wav"


def test_score_writes_no_formula(output, reader, tmp_path):
    cells = {
        '=HYPERLINK("x")': r'\x3dHYPERLINK("x")',
        "@SUM(1)": r"\x40SUM(1)",
        "-1+A1": r"\x2d1+A1",
        '"=1"': r'\x22=1"',
        r"\x3d1": r"\x5cx3d1",
        "+4915112345": "+4915112345",
        "Zoë=1": "Zoë=1",
    }
    for speaker in cells:
        (tmp_path / "voices" / speaker).mkdir(parents=True)
        (tmp_path / "voices" / speaker / "a.wav").symlink_to(reader[0])
    (tmp_path / "=a.wav").symlink_to(reader[3])
    (tmp_path / "tests").write_text("x\t=a.wav\n")
    rows = output("score", "--strategy", "full-band", "--enroll", "voices", "--test", "tests")
    assert {tuple(row.split("\t")[:2]) for row in rows.splitlines()} == {
        (cell, r"\x3da.wav") for cell in cells.values()
    }


@pytest.mark.parametrize("name", ["unknown", "undecided: no-speech"])
def test_an_id_does_not_pass_for_another_answer(tool, reader, name):
    tool("enroll", "--store", "s.db", name, *reader[:3])
    assert tool("identify", "--store", "s.db", reader[0]).stdout.startswith(f"\\x75{name[1:]}\n")
