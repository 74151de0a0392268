import os
import socketserver
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Triton reads this once, when it is imported, which transformers may do for any test.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

ROOT = Path(__file__).parent.parent


def genres_in(spec):
    import corpora

    return tuple(dict.fromkeys(s.genre for s in corpora.load(spec, default_split="all") if s.genre))


@pytest.fixture(autouse=True)
def analysis_home(tmp_path_factory, monkeypatch):
    """Every test gets an empty registry and cache."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ANALYSIS_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def own_families():
    """A family that a test adds is forgotten after it."""
    from parser import families

    with patch.dict(families._FAMILIES), patch.dict(families.CODE):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which cannot be distributed with the project."""
    folder = Path(os.environ.get("ANALYSIS_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real corpora here: set ANALYSIS_TEST_DATA to their folder")
    return folder.resolve()


@pytest.fixture
def offline(tmp_path):
    """Run Python with the hub at a local port that answers nothing; returns what it asked, too."""

    class Refusing(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(200))

    def call(program, *arguments, **variables):
        variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_address[1]}"}
        command = [sys.executable, "-c", program, *map(str, arguments)]
        environment = os.environ | variables | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return SimpleNamespace(
            status=done.returncode, out=done.stdout, err=done.stderr, requests=requests
        )

    requests = []
    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield call
        server.shutdown()


@pytest.fixture
def run(capsys, monkeypatch):
    """Call the command line in this process; the result has ``status``, ``out`` and ``err``."""
    from analysis.cli import main

    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["analysis", *map(str, arguments)])
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a BERT with random weights, pieces of one letter, and a window of 62."""
    pytest.importorskip("transformers")
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, letters = tmp_path_factory.mktemp("encoder"), "abcdefghijklmnopqrstuvwxyz"
    common = ["the", "is", "in", "on", "of", "and"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *",.", *letters, *common]
    pieces += [f"##{letter}" for letter in letters]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 64}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = BertConfig(
            vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **sizes
        )
        BertModel(config).save_pretrained(folder)
    return str(folder)
