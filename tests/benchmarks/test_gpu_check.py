import json
import re
import subprocess
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from benchmarks.gpu import __main__ as gpu_check


def test_a_rehearsal_times_a_back_end_and_compares_it_with_the_peer(tmp_path):
    pytest.importorskip("triton")
    out, stages = tmp_path / "result.json", ["torch", "torch-struct"]
    assert gpu_check.check("cpu", tmp_path, out, stages, tmp_path)
    rows = json.loads(out.read_text())["timings"]
    steps = [row for row in rows if row["work"] == "C-PCFG step, 2 × 4"]
    assert [row["backend"] for row in steps] == stages
    assert steps[0]["epoch"] == pytest.approx(20 * steps[0]["ms"], abs=0.1)
    steps[0]["values"][0] *= 1.01
    assert gpu_check.disagreements(rows) == ["C-PCFG step, 2 × 4 by torch gives other values"]


def test_a_stage_that_hangs_is_stopped_and_the_file_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(gpu_check.LIMITS, "torch", 0.1)
    assert not gpu_check.check("cuda", tmp_path, tmp_path / "result.json", ["torch"], tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["problems"] == ["torch timed out"]


def with_dependencies(names):
    for package in map(metadata.distribution, names):
        needs = map(Requirement, package.requires or ())
        yield package.name
        yield from with_dependencies(r.name for r in needs if not r.marker or r.marker.evaluate())


def test_its_tests_start_with_only_the_listed_requirements():
    pytest.importorskip("triton")
    listed = (gpu_check.ROOT / "benchmarks/gpu/requirements.txt").read_text()
    on_the_machine = re.findall(r"\w+", re.search(r"must have (.+?)\.", listed, re.DOTALL)[1])
    allowed = {*with_dependencies(set(on_the_machine) - {"and"}), "pcfg-transfer"}
    allowed |= {metadata.distribution(n).name for n in re.findall(r"^[\w-]+", listed, re.MULTILINE)}
    absent = [m for m, names in metadata.packages_distributions().items() if not allowed & {*names}]
    program = f"import sys, pytest; sys.modules |= dict.fromkeys({absent}); exit(pytest.main())"
    options = ["tests/parser", "-k", "cpu", "--setup-only", "--disable-plugin-autoload"]
    done = subprocess.run([sys.executable, "-c", program, *options], cwd=gpu_check.ROOT)
    assert ("spacy" in absent, done.returncode) == (True, 0)
