"""The training recipe against the library. These need PyTorch."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import spkv

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
RECIPE = Path(__file__).parents[2] / "examples/train"
sys.path.insert(0, str(RECIPE))


@pytest.fixture(scope="module")
def clips(reader, cards):
    """Cut so close that a session keeps every frame."""
    return [soundfile.read(path, dtype="float32")[0][6400:38400] for path in (*reader, cards[4])]


def test_c_and_pytorch_agree(clips):
    import model_file
    from bank import SPEAKER_BANK
    from network import EMBEDDING, network_input
    from quantise import quantise, restore

    planes = network_input(
        torch.from_numpy(np.array([SPEAKER_BANK.powers(clip, 16000) for clip in clips]))
    )
    stored = model_file.from_bytes(spkv.Model.builtin().to_bytes())
    network = restore(stored, planes)
    with torch.no_grad():
        expected = torch.nn.functional.normalize(network(planes)).numpy()
    exported = spkv.Model.from_bytes(
        model_file.to_bytes(quantise(network, planes, torch.zeros(EMBEDDING)))
    )
    saved = exported.to_bytes()
    assert model_file.to_bytes(model_file.from_bytes(saved)) == saved
    for setup in (None, spkv.Setup(model=exported)):
        cosines = np.array([spkv.embed(clip, 16000, setup) for clip in clips]) @ expected.T
        assert np.diag(cosines).min() > 0.995
        assert cosines[0, -1] < 0.5


def test_fine_tuning_resumes_and_yields_a_model(tmp_path, reader, cards, clips):
    (tmp_path / "own.tsv").write_text(
        "".join(f"{path.parent.name}\t{path}\n" for path in reader + cards)
    )
    random = np.random.default_rng(0)
    for name, decay in (("noise", 1), ("microphones", 0.5), ("rooms", 0.998)):
        (tmp_path / name).mkdir()
        soundfile.write(
            tmp_path / name / "a.wav",
            random.normal(0, 0.1, 16000) * decay ** np.arange(16000),
            16000,
        )
    words = "own.tsv --noise noise --microphones microphones --rooms rooms --work work"
    words += " --out own.model --steps 5"
    runs = [
        subprocess.run(
            [sys.executable, RECIPE / "finetune.py", *words.split()],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
        for _ in range(2)
    ]
    assert [b"step 5 of 5" in run.stdout for run in runs] == [True, False]
    setup = spkv.Setup(model=spkv.Model.from_file(tmp_path / "own.model"))
    first, second, other = (spkv.embed(clips[i], 16000, setup) for i in (0, 3, 5))
    assert first @ second > first @ other + 0.3
