"""A converted model's features against the makers' own. .ci/networks runs these."""

import graphs
import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soundfile
import spkv
from spkv.convert.features import MAKERS
from spkv.convert.network import Network

RATE = 16000


@pytest.fixture(scope="module")
def models():
    return {maker: Network(graphs.resnet(graphs.Graph()), maker).convert() for maker in MAKERS}


@pytest.fixture(scope="module")
def samples(reader):
    return soundfile.read(reader[0], dtype="float32")[0][: 3 * RATE]


def resampled(samples, rate):
    """Ideally, by way of the spectrum."""
    count = len(samples) * rate // RATE
    return np.fft.irfft(np.fft.rfft(samples, norm="forward"), count, norm="forward").astype("f4")


def logs_of(maker, models, samples, rate=RATE, **options):
    powers = spkv.extract(samples, rate, options, models[maker]).rows
    return MAKERS[maker](80).logs(powers)


@pytest.mark.parametrize("kernels", ["portable", "auto"])
@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize(
    ("maker", "window", "scale"), [("3d-speaker", "povey", 1), ("wespeaker", "hamming", 32768)]
)
def test_kaldis_features(models, samples, maker, window, scale, gain, kernels):
    samples = (samples + 0.05) * gain
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.mel_opts.num_bins = 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE, (samples * scale).tolist())
    bank.input_finished()
    expected = np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])
    np.testing.assert_allclose(
        logs_of(maker, models, samples, kernels=kernels), expected, atol=5e-3
    )


def test_speechbrains_features(models, samples):
    """Its Fbank(n_mels=80), written out. That centres frames, and so starts 200 samples earlier."""
    frames = np.array([samples[t : t + 400] for t in range(0, len(samples) - 399, 160)])
    window = 0.54 - 0.46 * np.cos(2 * np.pi * np.arange(400) / 400)
    hertz = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 82) / 2595) - 1)
    slopes = (np.linspace(0, 8000, 201)[:, None] - hertz[1:-1]) / np.diff(hertz)[:-1]
    powers = abs(np.fft.rfft(frames * window)) ** 2 @ np.minimum(1 + slopes, 1 - slopes).clip(0)
    decibels = 10 * np.log10(powers.clip(1e-10))
    decibels = decibels.clip(decibels.max() - 80)
    found = MAKERS["speechbrain"](80).of_powers(
        spkv.extract(samples, RATE, model=models["speechbrain"]).rows
    )
    np.testing.assert_allclose(found, decibels - decibels.mean(axis=0), atol=1e-2)


@pytest.mark.parametrize("maker", MAKERS)
def test_the_converter_and_the_library_compute_the_same(models, samples, maker):
    features = MAKERS[maker](80)
    expected = features.logs(features.powers(samples))
    np.testing.assert_allclose(logs_of(maker, models, samples), expected, atol=5e-3)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 47993, 192000])
@pytest.mark.parametrize("maker", MAKERS)
def test_any_rate_gives_the_features_of_16_khz(models, samples, maker, rate):
    # No resampler is flat up to half the rate, so the sound stops short of that.
    spectrum, top = np.fft.rfft(samples), 0.45 * min(rate, RATE)
    spectrum[np.fft.rfftfreq(len(samples), 1 / RATE) > top] = 0
    samples = np.fft.irfft(spectrum).astype(np.float32)
    expected = logs_of(maker, models, samples)
    found = logs_of(maker, models, resampled(samples, rate), rate)
    assert found.shape == expected.shape
    filled = 55 if rate == 8000 else 63 if rate == 11025 else 76
    assert np.percentile(abs(found - expected)[1:-1, :filled], 99.9) < 0.05


@pytest.mark.parametrize("rate", [16000, 8000, 44100])
def test_chunks_and_earlier_audio_do_not_matter(models, samples, rate):
    sound, model = resampled(samples, rate), models["wespeaker"]
    extractor = spkv.Extractor(rate, model=model)
    for end in (len(sound), rate * 175 // 1000 + 1, rate * 335 // 1000):
        parts = [extractor.feed(chunk).rows for chunk in np.array_split(sound[:end], 97)]
        expected = spkv.extract(sound[:end], rate, model=model).rows
        assert np.array_equal(np.concatenate([*parts, extractor.finish().rows]), expected)


@pytest.mark.parametrize("rate", [16000, 8000, 44100])
def test_the_vad_hears_the_same_as_with_the_built_in_network(models, samples, rate):
    sound = resampled(samples, rate)
    expected = spkv.extract(sound, rate, model=spkv.Model.builtin()).speech
    for model in models.values():
        assert np.array_equal(spkv.extract(sound, rate, model=model).speech, expected)
