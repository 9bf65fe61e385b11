"""Lists and trials files as people have them."""

import shutil

import pytest

LISTS = {
    "crlf and a mark": "\ufeff{s}\t{a}\r\n\r\n{s}\t{b}\r\n",
    "old mac": "{s}\t{a}\r{s}\t{b}",
    "heading": "speaker\tpath\n{s}\t{a}\n{s}\t{b}\n\t\n",
    "commas": "Speaker,File name\n{s},{a}\n{s}, {b},\n,\n",
    "quotes": '"{s}";"{a}"\n"{s}";"{b}"\n',
    "swapped": "path,speaker\n{a},{s}\n{b},{s}\n",
    "extras": "ID;File size;Speaker ID;Audio path;Notes\n1;9;{s};{a};x\n2;9;{s};{b}\n",
    "a title": "Voice recordings\nMade on 3 May,,\n\nnote,speaker,file\nx,{s},{a}\n,{s},{b}\n",
    "sep": "sep=|\r\nspeaker|path\r\n{s}|{a}\r\n{s}|{b}\r\n",
    "a long note": 'note,path,speaker\r\n"one\r\n\r\n""two"",",{a},{s}\r\n,{b},{s}\r\n',
    "common voice": 'client_id\tpath\tsentence\n{s}\t{a}\t"Oh\n{s}\t{b}\tno"\n',
    "joined": "speaker,path\n{s},{a}\n\ufeffpath,speaker\n{b},{s}\n",
    "utf-16": "speaker\tpath\r\n{s}\t{a}\r\n{s}\t{b}\r\n",
    "spaces": "# takes\n{s} {a}\n{s}   {b}  \n",
}


@pytest.mark.parametrize("form", LISTS)
def test_lists_as_people_save_them(tool, reader, tmp_path, form):
    names = {"s": "Zoë", "a": "prise é 1.wav", "b": "take two.wav"}
    (tmp_path / "in here").mkdir()
    for name, source in ((names["a"], reader[0]), (names["b"], reader[2])):
        shutil.copy(source, tmp_path / "in here" / name)
    outputs = []
    saved_as = "utf-16" if form == "utf-16" else "utf-8"
    for text, encoding in ((LISTS[form], saved_as), ("{s}\t{a}\n{s}\t{b}\n", "utf-8")):
        (tmp_path / "in here/list").write_bytes(text.format(**names).encode(encoding))
        outputs.append(tool("score", "--enroll", "in here/list", "--test", "in here/list").stdout)
    assert outputs[0] == outputs[1]
    assert outputs[0].startswith("Zoë\tprise é 1.wav\t")


def test_a_bad_list_names_its_line(tool, reader, tmp_path):
    good = f"a\t{reader[0]}\n"
    lists = {
        (good + "\nb\tgone.wav\n").encode(): "line 3: there is no file",
        (good + "lonely\n").encode(): "line 2: it needs two columns",
        (good + "x" * 9000).encode(): "line 2: it is past the limit",
        good.encode("utf-16-le"): "binary",
        f"gone\tgone.wav\n{good}".encode(): "line 1: there is no file",
        f"{good}b\tmy file\n".encode(): "line 2: there is no file",
        f"{reader[0]},a\n".encode(): "line 1: its columns are not",
        f"a,{reader[0]},note\n".encode(): "line 1: its columns are not",
        f"age,path,town\n9,{reader[0]},x\n".encode(): "line 1: no column is headed as the speaker",
        f"id,name,path\n9,a,{reader[0]}\n".encode(): "line 1: more than one column",
        f"path,speaker\n{reader[0]},\n".encode(): "line 2: it has no speaker",
        b"path,speaker\ngone.wav,a\n": "line 2: there is no file ./gone.wav",
        b"a\tcaf\xe9.wav\n": "caf\\xe9.wav; save the list as UTF-8",
        b"a\t.\n": "is a folder",
        b"a touch model |\n": "commands are not run",
        b"\n": "no clips",
        (good * 2000 + "b\tlist\n").encode(): "cannot read ./list as audio",
    }
    for text, cause in lists.items():
        (tmp_path / "list").write_bytes(text)
        assert cause in tool.error("train", "--strategy", "full-band", "--out", "model", "list")
        assert not (tmp_path / "model").exists()


def test_a_wav_scp_has_paths_from_the_working_folder_or_its_own(tool, reader, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.wav").symlink_to(reader[0])
    (tmp_path / "data/wav.scp").write_text("u1 data/a.wav\nu2 a.wav\n")
    rows = tool("score", "--enroll", "data/wav.scp", "--test", "data/wav.scp").stdout.splitlines()
    assert len(rows) == 4 and len({row.split("\t")[2] for row in rows}) == 1


def test_trials_files_as_people_save_them(tool, reader, cards, tmp_path):
    trials = [(reader[0], reader[3], 1), (reader[0], cards[4], 0), (reader[2], cards[3], 0)]
    figures = []
    for top, line in (
        ("", "{same} {a} {b}\n"),
        ("", "{a};{b};{same}\r\n"),
        ("Our trials\n\nlabel,enrolled,test\n", "{same}.0,{a},{b}\n"),
        ("sep=;\nTest;Note;Is target;Enrollment\n", "{b};x y;{word};{a}\n"),
        ("modelid\tsegmentid\tside\ttargettype\n", "{a}\t{b}\ta\t{word}\n"),
    ):
        rows = [
            line.format(a=a, b=b, same=same, word=["nontarget", "TRUE"][same])
            for a, b, same in trials
        ]
        (tmp_path / "trials").write_text(top + "".join(rows))
        figures += tool.json("eval", "--strategy", "full-band", "--trials", "trials")
    assert (figures[0]["owner_trials"], figures[0]["impostor_trials"]) == (1, 2)
    assert figures == figures[:1] * 5
