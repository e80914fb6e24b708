import tracemalloc

import numpy as np
import pytest
import soundfile

from stylejax import UserError
from stylejax.data.audio import LONGEST_PIECE, audio_pieces, check_audio

RATE = 16_000


def tone(seconds, rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [("wav", 8_000, 1), ("flac", 96_000, 6), ("ogg", 22_050, 2), ("mp3", 44_100, 2)],
)
def test_any_format_rate_and_channel_count(tmp_path, suffix, rate, channels):
    samples = np.zeros((2 * rate, channels))
    samples[:, -1] = tone(2, rate)
    soundfile.write(tmp_path / f"a.{suffix}", samples, rate)
    (piece,) = audio_pieces((tmp_path / f"a.{suffix}").rename(tmp_path / "misnamed.raw"), RATE)
    assert len(piece) == 2 * RATE
    np.testing.assert_allclose(piece[500:-500] * channels, tone(2, RATE)[500:-500], atol=0.05)


def test_a_long_recording_is_cut_in_its_pauses_with_little_memory(tmp_path):
    samples = np.tile(np.append(tone(6, RATE), np.zeros(RATE)), 80)
    soundfile.write(tmp_path / "long.wav", samples, RATE)
    tracemalloc.start()
    lengths = [len(piece) for piece in audio_pieces(tmp_path / "long.wav", RATE)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sum(lengths) == len(samples) and max(lengths) <= LONGEST_PIECE * RATE
    assert (np.cumsum(lengths)[:-1] % (7 * RATE) > 6 * RATE).all()
    assert peak < 2 * len(samples)  # half of the whole in float32


def test_a_file_without_samples_has_no_pieces(tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8_000)
    assert list(audio_pieces(tmp_path / "empty.wav", RATE)) == []


def test_bad_files_are_named(tmp_path):
    (tmp_path / "text.wav").write_text("This is no sound.")
    soundfile.write(tmp_path / "slow.wav", np.zeros(9), 1)
    soundfile.write(tmp_path / "endless.flac", np.zeros(6 * 3_600_000 + 1, np.int16), 1_000)
    for name in ("missing.wav", "text.wav", "slow.wav", "endless.flac"):
        with pytest.raises(UserError, match=name):
            check_audio(tmp_path / name)
    soundfile.write(tmp_path / "nan.wav", np.full(9, np.nan), RATE, "FLOAT")
    with pytest.raises(UserError, match=r"nan\.wav"):
        list(audio_pieces(tmp_path / "nan.wav", RATE))
