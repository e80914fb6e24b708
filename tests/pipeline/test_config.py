import pytest

from stylejax import UserError, load_config
from stylejax.pipeline.config import checked


@pytest.mark.parametrize(
    "name", ["small", "translator", "translator:base", "sfst", "paper", "paper:lstm", "paper:conv"]
)
def test_the_named_configs_are_valid(name):
    assert checked(name).to_dict() == load_config(name).to_dict()


def test_values_take_the_type_of_their_key():
    given = {"finetune.steps": "1e3", "search.tune": "False", "data.source": "007", "seed": 3}
    config = load_config("small", given | {"finetune.dropout": "0"})
    assert (config.finetune.steps, config.search.tune, config.data.source) == (1000, False, "007")
    assert type(config.finetune.dropout) is float


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("smal", {}, "Did you mean 'small'"),
        ("paper:ltsm", {}, "Did you mean 'lstm'"),
        ("small:big", {}, "no variants"),
        ("table4", {}, "stylejax sweep"),
        ("missing.py", {}, "no config file"),
        ("small", {"data.trian": "x"}, "Did you mean 'data.train'"),
        ("small", {"raw": "x"}, "Did you mean 'data.raw'"),
        ("small", {"metric": "BLUE"}, "Did you mean 'bleu'"),
        ("small", {"finetune.steps": "many"}, "whole number"),
        ("small", {"finetune.steps": "-1"}, "at least 0"),
        ("small", {"finetune.learning_rate": "nan"}, "at least 0"),
        ("small", {"finetune.dropout": "1"}, "from 0 to 0.9"),
        ("small", {"model.heads": "3"}, "multiple"),
        ("small", {"search.tuned": "length, bonus"}, "Did you mean 'copy_bonus'"),
        ("small", {"data.prefix": "translate:"}, "for hub models"),
        ("sfst", {"data.both_ways": True}, "one style"),
        ("sfst:phrase", {}, "parses"),
    ],
)
def test_a_mistake_is_named(name, overrides, message):
    with pytest.raises(UserError, match=message):
        checked(load_config(name, overrides))


def test_a_config_file_takes_a_variant_and_cannot_hide_a_typo(tmp_path):
    file = tmp_path / "my config.py"
    file.write_text(
        "from stylejax.configs import small\n"
        "def get_config(key='steps'):\n"
        "    config = small.get_config()\n"
        "    config.finetune[key] = 7\n"
        "    return config\n"
    )
    assert checked(str(file)).finetune.steps == 7
    assert checked(f"{file}:warmup").finetune.warmup == 7
    with pytest.raises(UserError, match=r"Did you mean 'finetune\.warmup'"):
        checked(f"{file}:warm_up")


@pytest.mark.parametrize(
    ("text", "message"),
    [("def get_config(): pass", "return config"), ("def get_config(size): pass", ":VARIANT")],
)
def test_a_faulty_config_file_is_explained(text, message, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(UserError, match=message):
        load_config(str(tmp_path / "mine.py"))


@pytest.mark.parametrize("key", ["init", "pretrain.backward", "evaluators.style"])
def test_a_run_may_not_replace_a_model_that_it_uses(key, train, tmp_path):
    with pytest.raises(UserError, match=f"its own {key}"):
        train(**{key: tmp_path / "run" / "model"})
