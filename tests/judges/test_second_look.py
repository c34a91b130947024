import json
import shutil

import numpy as np
import pytest

from halluspan import Detector
from halluspan.fit.cases import cases_of
from halluspan.judges.support.features import encoder_signals
from halluspan.judges.support.reading import SecondLook, tabulator
from halluspan.model.folder import Model, model_folder
from halluspan.network.runtime import Runtime
from halluspan.pipeline import Role
from halluspan.records.record import Record

EVIDENCE = "The Harlow Bridge opened in 1931. It is 420 metres long. Ines Marlowe designed it."
RIGHT = "The Harlow Bridge opened in 1931. It is 420 metres long."
WRONG = "The Harlow Bridge opened in 1958. It is 420 metres long. A flood destroyed it twice."
LOOK = SecondLook(least_tokens=0, least_wrong_words=0.5, most_claims=3, evidence_tokens=220, share=0.5)


@pytest.fixture(scope="module")
def judge():
    return Model.load(model_folder("full")).judges[Role.support]


def doc_of(judge, answer):
    return judge.pipeline.doc(Record(0, answer, "", (EVIDENCE,)))


def tables_of(judge, look, *answers):
    tables = tabulator(judge.pipeline, judge.adapter, look, Runtime("cpu"))
    return tables([doc_of(judge, answer) for answer in answers])


@pytest.mark.parametrize(
    ("answer", "changes", "claims"),
    [
        (WRONG, {}, [0, 2]),
        (WRONG, {"most_claims": 1}, [2]),
        (WRONG, {"least_tokens": 400}, []),
        (RIGHT, {}, []),
        ("A flood destroyed it twice.", {}, []),
    ],
    ids=["doubtful", "worst", "short-pass", "right", "already-alone"],
)
def test_which_claims_are_read_again(judge, answer, changes, claims):
    [table] = tables_of(judge, LOOK.model_copy(update=changes), answer)
    assert np.unique(doc_of(judge, answer).claim_of[table["encoder.again"] > 0]).tolist() == claims


def test_a_claim_read_again_takes_the_mean_of_both_readings_and_the_others_keep_theirs(judge):
    doc, runtime = doc_of(judge, WRONG), Runtime("cpu")
    passes = judge.adapter.files.pass_maker(judge.pipeline.pass_maker).passes(doc, 220, alone=[0, 2])
    logits = [each.logits for each in runtime.classifier(judge.adapter).read(passes)]
    alone = encoder_signals(doc, passes, logits)["wrong"]
    first, both = (tables_of(judge, look, WRONG)[0]["encoder.wrong"] for look in (None, LOOK))
    assert not np.allclose(first, both)
    np.testing.assert_allclose(both, np.where(doc.claim_of == 1, first, (first + alone) / 2))


def test_no_reading_depends_on_the_other_answers_of_its_batch(judge):
    [alone], [_, among, _] = tables_of(judge, LOOK, WRONG), tables_of(judge, LOOK, RIGHT, WRONG, WRONG[34:])
    np.testing.assert_allclose(among["encoder.wrong"], alone["encoder.wrong"], atol=1e-4)


def test_a_model_of_version_3_reads_once_and_gains_no_weight_to_adapt(tmp_path):
    folder = shutil.copytree(model_folder("full"), tmp_path / "stored")
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    settings = manifest["judges"]["support"]["settings"]
    weights = settings["scaling"]["claim"]["weights"]
    del settings["second_look"], weights["read_again"], weights["words"]
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": 3}), encoding="utf-8")
    stored = Model.load(folder).judges[Role.support]
    assert stored.second_look is None
    [case] = cases_of(stored, Runtime("cpu"), [Record(0, WRONG, "", (EVIDENCE,))])
    assert case.claim_table.keys() == weights.keys()
    assert Detector.load(folder).detect(WRONG, evidence=EVIDENCE).spans[0].text == "1958"
