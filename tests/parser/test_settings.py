import pytest

from corpora import InputError
from parser import resolve_settings
from parser.models.simple import SimpleSettings
from parser.settings import EverySetting
from tests.conftest import ROOT


def test_paper_has_the_published_values():
    paper = resolve_settings("vc-pcfg", "paper")
    assert (paper.nonterminals, paper.preterminals, paper.symbol_size) == (30, 60, 256)
    assert (paper.latent_size, paper.alpha, paper.margin) == (64, 0.01, 0.2)
    assert (paper.learning_rate, paper.betas, paper.clip_norm) == (1e-3, (0.75, 0.999), 3)
    assert (paper.right_bias, paper.boundary_prior, paper.decode) == (0, 0, "viterbi")
    assert paper.punctuation_penalty == 0
    assert [paper.length_limit(epoch) for epoch in (1, 2, 11, 30)] == [30, 31, 40, 40]


def test_options_beat_the_file_and_the_file_beats_the_preset(tmp_path):
    config = tmp_path / "a.toml"
    config.write_text('\ufeffpreset = "quick"\nepochs = 7\nbatch_size = 9\n', encoding="utf-8")
    settings = resolve_settings("n-pcfg", config=config, overrides={"epochs": 8})
    assert (settings.epochs, settings.caption_batch_size, settings.decode) == (8, 9, "mbr")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epochs = 2\nlearning_rat = 1", r"a.toml, line 2: .*'learning_rat'. Use 'learning_rate'"),
        ("epochs = 0", r"a.toml, line 1: the setting 'epochs' cannot be 0"),
        ("alpha = nan", "'alpha' cannot be nan"),
        ("epochs 2", r"a.toml: this is not valid TOML.*line 1"),
        ('preset = "fast"', "no preset 'fast'"),
        ('model = "n-pcfg"\nlatent_size = 4', "no latent vector"),
    ],
)
def test_bad_settings_are_explained(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        resolve_settings(config=tmp_path / "a.toml")


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    keys = {*EverySetting.model_fields, *SimpleSettings.model_fields}
    assert [key for key in keys if f"`{key}`" not in page] == []
