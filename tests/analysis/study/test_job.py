import pytest

from analysis.study.job import Job


def work(folder, device):
    """Like training, it keeps a model that it finds."""
    if not (folder / "model").exists():
        (folder / "model").mkdir()
        (folder / "model/model.safetensors").write_text("weights")
    (folder / "trees.txt").write_text("(a b)\n(c d)\n")
    return {"answer": 1}


@pytest.mark.parametrize("name", ["result.json", "trees.txt", "model/model.safetensors"])
def test_a_truncated_file_is_made_again(tmp_path, name):
    job = Job("test", "job", work, {}, tmp_path)
    job.execute("cpu")
    whole = (job.folder / name).read_text()
    (job.folder / name).write_text(whole[:6])
    assert job.status == "pending"
    job.execute("cpu")
    assert (job.status, job.record()["result"]) == ("done", {"answer": 1})
    assert (job.folder / name).read_text()[:12] == whole[:12]
