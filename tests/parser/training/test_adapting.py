"""The whole chain, on a tiny encoder."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from torch.testing import assert_close

import corpora
import parser
from corpora import InputError
from parser.checkpoint import read_manifest, read_model
from parser.training.adapting import STAGES, _side, is_head_final
from tests.analysis.trees import left_branching
from tests.parser.training.test_training import SIGNALLED_RUN, weights

TEXT = ["sample/email:all", "sample/news:all"]
SMALL = {"nonterminals": 4, "preterminals": 6, "symbol_size": 16, "epochs": 2}
ONCE = {"epochs": 1}


@pytest.fixture(scope="module")
def start(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("start")
    parser.train("sample/captions:dev", folder, settings=tiny(), vectors="sample")
    return folder


def every_stage(folder):
    return [weights(each.parent) for each in sorted(folder.rglob("model.json"))]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_nonsense_trees_and_a_kill_change_no_weight(tmp_path, start, encoder, run):
    command = ["adapt", "--model", start, "--encoder", encoder, "--device", "cpu"]
    command += [word for each in TEXT for word in ("--text", each)]
    command += [word for key, value in SMALL.items() for word in ("--set", f"{key}={value}")]
    command += ["--out", tmp_path / "broken"]
    in_a_span_stage = SIGNALLED_RUN.replace(
        "if self.steps", "if self.model.settings.encoder and self.steps"
    )
    arguments = [*map(str, command), "5", str(int(signal.SIGKILL))]
    child = subprocess.run([sys.executable, "-c", in_a_span_stage, *arguments], capture_output=True)
    assert child.returncode == -signal.SIGKILL, child.stderr
    log = run(*command).err
    assert log.count("Stage ") == len(STAGES)
    assert "grammar: done earlier" in log
    assert "Resuming epoch" in log

    def nonsense(each):
        return replace(each, tree=left_branching(each.words), tags=("ZZ",) * len(each.words))

    texts = [replace(c, sentences=tuple(map(nonsense, c))) for c in map(corpora.load, TEXT)]
    model = parser.adapt(
        start, texts, tmp_path / "whole", encoder=encoder, overrides=SMALL, device="cpu"
    )
    assert len(every_stage(tmp_path / "whole")) == len(STAGES)
    assert every_stage(tmp_path / "whole") == every_stage(tmp_path / "broken")
    assert (model.settings.model, model.supervised) == ("span", False)

    assert "differs in its seed" in run(*command, "--seed", 1).err
    assert "differs in its text" in run(*command, "--text", "sample/fiction").err
    parsed = run("parse", "--model", tmp_path / "broken", "--input", "sample/news")
    assert parsed.out.splitlines() == [
        *map(corpora.write_brackets, model.parse(corpora.load("sample/news")))
    ]
    assert "unknown" not in parsed.err


def test_a_span_parser_hands_on_its_encoder_and_its_supervision(tmp_path, encoder, device):
    recipe = {"encoder": encoder, "encoder_layer": 2, "epochs": 1}
    settings = parser.resolve_settings("span", overrides=recipe)
    parser.train(TEXT[0], tmp_path / "a", settings=settings, teachers="gold")
    assert parser.adapt(
        tmp_path / "a", TEXT[1], tmp_path / "b", overrides=SMALL, device=device
    ).supervised
    before, after = (json.loads((tmp_path / n / "model.json").read_text()) for n in "ab")
    assert before["encoder"] == after["encoder"]
    with pytest.raises(InputError, match="already holds a model"):
        parser.adapt(tmp_path / "b", TEXT[1], tmp_path / "a")


def test_raw_text_is_tokenised_as_the_first_models_was(tmp_path, tiny, encoder):
    (text := tmp_path / "text.txt").write_text("狗在跑\n猫在睡觉\n我看见狗\n", encoding="utf-8")
    language = replace(corpora.Language(), name="zh", tokeniser="characters")
    parser.train(corpora.read_text(text, language), tmp_path / "a", settings=tiny())
    further = parser.train(text, tmp_path / "b", init=tmp_path / "a")
    adapted = parser.adapt(tmp_path / "a", text, tmp_path / "c", encoder=encoder, overrides=SMALL)
    for model in (further, adapted):
        assert model.parse(["狗在跑"])[0].words == ("狗", "在", "跑")


def test_a_mistake_is_refused_before_any_stage(tmp_path, start, encoder):
    for message, change in {
        "cannot be loaded": {"encoder": str(tmp_path / "nothing")},
        "its own model": {"overrides": {"model": "n-pcfg"}},
        "cannot be 2": {"overrides": {"teacher_lean": 2}},
    }.items():
        with pytest.raises(InputError, match=message):
            parser.adapt(start, TEXT, tmp_path / "out", **{"encoder": encoder} | change)
    with pytest.raises(InputError, match="too few sentences"):
        parser.adapt(start, corpora.load(["Dogs bark"]), tmp_path / "out", encoder=encoder)
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="first model has this name"):
        parser.adapt("english", TEXT, "english")


def test_a_parser_that_branches_the_wrong_way_teaches_no_grammar(tmp_path, encoder):
    ahead = corpora.load("sample/captions:dev")
    mirrored = corpora.load([each.words[::-1] for each in ahead])
    assert [is_head_final(each) for each in (ahead, mirrored)] == [False, True]

    parser.adapt("english", mirrored, tmp_path / "a", encoder=encoder, overrides=SMALL | ONCE)
    parser.adapt("english", ahead[:40], tmp_path / "b", encoder=encoder, overrides=SMALL | ONCE)
    left, right = (
        [read_manifest(tmp_path / name / "stages" / stage) for stage in ("grammar", "span")]
        for name in "ab"
    )
    assert [each.teachers for each in left] == [(), ("n-pcfg",) * 3]
    assert [each.teachers for each in right] == [("english",), ("n-pcfg",) * 3 + ("english",) * 3]
    assert (left[1].settings.teacher_lean, right[1].settings.teacher_lean) == (-0.4, 0.4)


@pytest.mark.parametrize(("given", "side"), [(None, (0.4, True)), ("-.4", (-0.4, False))])
def test_english_that_looks_head_final_leans_right_unless_told(given, side):
    verbs = ["Boil", "Stir", "Bake", "Fry", "Roast", "Steam"]
    recipes = corpora.load([f"{verb} the potatoes for five minutes" for verb in verbs])
    assert is_head_final(recipes)
    english = parser.load("english")
    assert _side(english, recipes, english.settings, given) == side


def test_a_parser_on_the_same_encoder_goes_on_from_its_own_weights(tmp_path):
    text, still = corpora.load("sample/news:all"), {"learning_rate": 1e-12, "epochs": 1}
    adapted = parser.adapt("english", text, tmp_path, overrides=still)
    assert sorted(each.name for each in (tmp_path / "stages").iterdir()) == [
        *("inputs.json", "self-taught", "self-taught-2")
    ]
    assert adapted.parse(text) == parser.load("english").parse(text)


def test_self_training_leans_back_and_ends_halfway(tmp_path):
    """Left to itself it would end more phrases with their sentence than the first parser does."""
    text, quickly = corpora.load("sample/news:all"), {"learning_rate": 1e-3, "epochs": 3}

    def final_phrases(**changes):
        folder = tmp_path / str(len(changes))
        adapted = parser.adapt("english", text, folder, overrides=quickly | changes)
        return sum(table[:, -1].sum() for table in adapted.span_probabilities(text))

    assert final_phrases() < final_phrases(teacher_lean=0) - 1
    first = parser.load("english").module.pair
    last, mean = (read_model(tmp_path / "0" / p).model.pair for p in ("stages/self-taught-2", ""))
    assert not last.equal(first)
    assert_close(mean - first, last - mean)
