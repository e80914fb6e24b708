import jiwer
from toy import sentences

from stylejax.data.noise import damaged


def test_damage_is_light_seeded_and_never_empties_a_line():
    lines = [*sentences(500, 0), *["x"] * 200]
    noisy = damaged(lines, "none", seed=0)
    assert 0.1 < jiwer.wer(lines, noisy) < 0.2
    assert all(noisy)
    assert noisy == damaged(lines, "none", seed=0) != damaged(lines, "none", seed=1)
