import json

import pandas as pd
import pytest
from scipy import stats

import analysis

CLEAN = """domain,sentence_f1,word_instance_rate,mean_length
news,41.5,60.25,21.5
email,52.25,70.5,11.25
fiction,48.5,77.75,13.5
blog,44.75,66.5,17.25
law,35.5,55.25,27.75
reviews,55.5,78.5,12.5
"""
RHO = stats.spearmanr(
    [41.5, 52.25, 48.5, 44.75, 35.5, 55.5], [60.25, 70.5, 77.75, 66.5, 55.25, 78.5]
)[0]


@pytest.fixture
def correlate(run, tmp_path):
    def call(text, *options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return run("correlate", tmp_path / "table.csv", "--format", "json", *options)

    return call


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN, ""),
        ("Transfer report,,,\n,,,\n" + CLEAN, ""),
        ("Exported,2024\n\n" + CLEAN + "\n,,,\n", ""),
        (CLEAN.replace(",", ";").replace(".", ","), ""),
        (CLEAN.replace(",", "\t").replace("sentence_f1", "S-F1").replace("_rate", " Rate"), ""),
        (CLEAN.replace("5,", "5%,"), ""),
        (CLEAN + "Total,278.00,408.75,103.75\n", "Line 8 of the table is a total"),
        (CLEAN.replace("news", "all,1,99,3\nnews"), "Line 2 of the table is a total"),
        (CLEAN.replace("5\n", "5,7\n").replace("length", "length,depth"), "Not used: depth."),
    ],
)
def test_a_table_as_people_save_it(correlate, text, note):
    result = correlate(text)
    row = json.loads(result.out)["rows"][0]
    assert (row["factor"], row["points"]) == ("word_instance_rate", 6)
    assert row["rho"] == pytest.approx(RHO)
    assert note in result.err if note else not result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("21.5", '"1,250"'), "Line 2 of the table has '1,250'"),
        (CLEAN.replace("21.5", "21,5"), "line 2: this row has more cells"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.replace("mean_length", "Sentence F1"), "two columns"),
    ],
)
def test_an_ambiguous_table_is_refused(correlate, text, message):
    result = correlate(text)
    assert result.status == 2
    assert message in result.err


def test_a_whole_target_is_a_total_only_beside_its_genres():
    table = pd.DataFrame({"target": list("aaabc"), "genre": ["all", "x", "y", "all", "all"]})
    table = table.assign(sentence_f1=range(5), mean_length=[9, 1, 2, 3, 4])
    assert analysis.correlate(table)[["points", "rho"]].iloc[0].tolist() == [4, 1]
