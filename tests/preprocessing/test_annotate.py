import json
import shutil
import socket
from hashlib import md5
from pathlib import Path

import conllu
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan.errors import HalluspanError
from halluspan.features.syntax import has_syntax, syntax_features, syntax_of
from halluspan.records.record import Record, read_good_records
from halluspan.storage import write_jsonl
from halluspan.text.words import split_words
from halluspan.training.workspace import Workspace
from preprocessing import annotate, pipelines
from preprocessing.conllu_format import to_conllu
from preprocessing.parse import parse_records, tokens_only

STORED = Path(__file__).parent / "stored_v1"
PROCESSORS = ("tokenize", "mwt", "lemma", "pos", "depparse")
ROWS = [
    {"id": "a", "lang": "EN", "question": "Who saw it?", "answer": "Ana saw the tower del Sol.", "mine": [1]},
    {"id": "b", "lang": "zh", "question": "谁？", "answer": "他生于1985年。她没有。"},
    {
        "id": "c\nd",
        "lang": "en",
        "answer": "  Li\tleft  the\x97gate 😀.\r\n\r\n# Omar built " + "x" * 1100 + " \n",
    },
    {"id": "e", "lang": "en", "question": "Who saw it?", "answer": " "},
    {"lang": "../up", "answer": "No id, no language.", "hard_labels": [[0, 2]]},
]


@pytest.fixture
def data(tmp_path):
    write_jsonl(tmp_path / "data/mushroom/val/rows.jsonl", ROWS)
    write_jsonl(tmp_path / "data/evidence/val.jsonl", [{"id": "a", "evidence": "Omar saw it."}])
    return tmp_path / "data"


def preprocess(data, **options):
    annotate.main(data=data, runs=data.parent / "runs", **options)
    return data.parent / "runs/preprocessed/val"


def read(file):
    return list(read_good_records(file))


def check_conllu(text, records):
    """The reference parser reads it, and the ranges in MISC cover each text's visible characters in order."""
    sentences = conllu.parse(text)
    for record in records:
        for part in ("question", "answer"):
            original, covered = getattr(record, part), ""
            name = f"{'_'.join(str(record.id).split())}-{part}-"
            for sentence in (each for each in sentences if each.metadata["sent_id"].startswith(name)):
                for token in (each for each in sentence if each["misc"]):
                    written = original[int(token["misc"]["start_char"]) : int(token["misc"]["end_char"])]
                    assert token["form"] == (" ".join(written.split()) or "_")
                    covered += written
            assert visible(covered) == visible(original)
    return sentences


def visible(text):
    return [character for character in text if character.isprintable() and not character.isspace()]


def test_every_row_is_kept_and_every_range_slices_the_original(data, stanza_dir, capsys):
    folder = preprocess(data, stanza_dir=stanza_dir, batch_size=2)
    records = read(folder / "combined.jsonl")
    assert records == Workspace.open(data).records("val")
    assert all(row.items() <= record.fields.items() for row, record in zip(ROWS, records, strict=True))
    assert list(map(has_syntax, records)) == [True, False, True, True, False]
    sentences = check_conllu((folder / "combined.conllu").read_text(), records)
    assert {sentence.metadata["annotation"] for sentence in sentences} == {"stanza", "tokens-only"}
    for sentence in (each for each in sentences if each.metadata["annotation"] == "stanza"):
        assert sentence.to_tree().token["head"] == 0
        assert all(word["upos"] != "_" for word in sentence if isinstance(word["id"], int))
    for lang, count in {"en": 3, "zh": 1, "und": 1}.items():
        own = read(folder / f"{lang}.jsonl")
        assert len(own) == count
        check_conllu((folder / f"{lang}.conllu").read_text(), own)
    assert capsys.readouterr().err.count("no Stanza model for 'zh'") == 1


def test_a_contraction_gives_two_words_on_one_range(data, stanza_dir):
    folder = preprocess(data, stanza_dir=stanza_dir)
    record = read(folder / "en.jsonl")[0]
    [token] = [token for sentence in syntax_of(record).answer for token in sentence if len(token.words) > 1]
    assert (token.start, token.end, [word.form for word in token.words]) == (18, 21, ["de", "el"])
    assert "5-6\tdel\t_\t_\t_\t_\t_\t_\t_\tstart_char=18|end_char=21\n" in (folder / "en.conllu").read_text()
    assert not np.isnan([*syntax_features(record, split_words(record.answer)).values()]).any()


@pytest.fixture(scope="module")
def pipeline(stanza_dir):
    return pipelines.Pipelines(stanza_dir).load("en-gb")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text() | st.text("del Sol.#_\n\t\r\x85\xa0\u2028\u200b\u3000\u0301"), min_size=1, max_size=4)
)
def test_any_text_keeps_its_offsets(pipeline, answers):
    records = [Record(number, answer) for number, answer in enumerate(answers)]
    for parses in (parse_records(pipeline, records), map(tokens_only, records)):
        check_conllu("".join(map(to_conllu, records, parses)), records)


def test_only_unfinished_work_is_done(data, stanza_dir, tmp_path):
    def inodes():
        return {file.stem: file.stat().st_ino for file in folder.glob("*.jsonl")}

    (tmp_path / "no-models").mkdir()
    folder = preprocess(data, stanza_dir=tmp_path / "no-models")
    assert not any(map(has_syntax, read(folder / "combined.jsonl")))
    before = inodes()
    preprocess(data, stanza_dir=stanza_dir)
    assert inodes()["zh"] == before["zh"] and has_syntax(read(folder / "combined.jsonl")[0])
    before = inodes()
    preprocess(data, stanza_dir=stanza_dir)
    preprocess(data, stanza_dir=tmp_path / "no-models")
    assert inodes() == before

    write_jsonl(data / "mushroom/val/rows.jsonl", [ROWS[0], {**ROWS[1], "answer": "变了。"}, *ROWS[2:4]])
    preprocess(data, stanza_dir=stanza_dir)
    assert inodes()["en"] == before["en"] and "und" not in inodes()
    assert read(folder / "combined.jsonl") == Workspace.open(data).records("val")


def test_require_stanza_makes_a_missing_language_an_error(data, stanza_dir):
    with pytest.raises(HalluspanError, match="no Stanza model for 'und'"):
        preprocess(data, stanza_dir=stanza_dir, require_stanza=True)


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("not a model")])
def test_a_missing_or_damaged_model_gives_tokens_only(data, stanza_dir, tmp_path, capsys, damage):
    damage(shutil.copytree(stanza_dir, tmp_path / "broken") / "en/pos/default.pt")
    assert not has_syntax(read(preprocess(data, stanza_dir=tmp_path / "broken") / "en.jsonl")[0])
    assert "cannot be loaded" in capsys.readouterr().err


def point_stanza_at(monkeypatch, url, folder):
    monkeypatch.setattr("stanza.resources.common.DEFAULT_RESOURCES_URL", url)
    monkeypatch.setattr("stanza.resources.common.DEFAULT_RESOURCES_VERSION", "1")
    monkeypatch.setattr("stanza.resources.common.DEFAULT_MODEL_DIR", str(folder))


def test_models_are_downloaded_and_then_serve_offline(data, stanza_dir, host, tmp_path, monkeypatch):
    english = {"packages": {"default": dict.fromkeys(PROCESSORS, "default")}}
    for name in PROCESSORS:
        model = host.files[f"/en/{name}/default.pt"] = (stanza_dir / "en" / name / "default.pt").read_bytes()
        english[name] = {"default": {"md5": md5(model).hexdigest()}}
    manifest = {"url": host.url + "/{lang}/{filename}", "en": english, "zh": {"alias": "en"}}
    host.files["/resources_1.json"] = json.dumps(manifest).encode()
    point_stanza_at(monkeypatch, host.url, tmp_path / "home")
    for online in (True, False):
        records = read(preprocess(data) / "combined.jsonl")
        assert list(map(has_syntax, records)) == [True, True, True, True, False]
        assert sorted(host.asked) == (sorted(host.files) if online else ["/resources_1.json"])
        shutil.rmtree(tmp_path / "runs")
        host.files.clear()
        host.asked.clear()


def test_a_host_that_never_answers_costs_one_timeout(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(pipelines, "_MANIFEST_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_stanza_at(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}", tmp_path / "home")
        assert len(read(preprocess(data) / "combined.jsonl")) == len(ROWS)
    assert capsys.readouterr().err.count("ReadTimeout") == 3


def test_a_table_reads_back_as_the_same_records(tmp_path):
    (file := tmp_path / "rows.csv").write_text("\ufeffAnswer;Contexts\r\nIt is 3.;['One.', 'Two.']\r\n")
    annotate.main([file], tmp_path / "out", stanza_dir=tmp_path)
    assert read(tmp_path / "out/combined.jsonl") == [
        Record("rows.csv:1", "It is 3.", evidence=("One.", "Two."))
    ]


def test_a_version_1_folder_still_opens(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "out")
    [record] = read(folder / "combined.jsonl")
    assert syntax_features(record, split_words(record.answer))["pos_function"].tolist() == [
        0,
        0,
        1,
        0,
        1,
        0,
        0,
    ]
    write_jsonl(tmp_path / "rows.jsonl", [ROWS[0]])
    annotate.main([tmp_path / "rows.jsonl"], folder, stanza_dir=tmp_path)
    assert has_syntax(read(folder / "combined.jsonl")[0])
