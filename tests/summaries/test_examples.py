import re

import pytest

from halluspan.errors import HalluspanError
from halluspan.summaries.examples import Example, read_examples, read_labelled
from halluspan.summaries.languages import language_of

HEADER = "Title,Headlines,Article,Incorrect_Summary,Incorrectness_Type,Correct_Summary"
ROW = "T,H,Ten came.,None,false_attribution,Right."
CLEAN = f"{HEADER}\n{ROW}\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "Training data\n\n" + CLEAN.replace(",", ";"),
        f"{HEADER.upper().replace('_', ' ').replace(',', ' , ')}\n{ROW}\n",
        f"{HEADER.replace('_', '')}\n{ROW}\n",
        CLEAN.replace("false_attribution", " False Attribution "),
    ],
)
def test_the_tasks_csv_reads_the_same_however_it_is_saved(write, text):
    expected = Example("a.csv:1", "Ten came.", "None", "en", "false_attribution")
    assert read_labelled(write(text, "a.csv")) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + ROW.replace("false_attribution", "satire"), ":3: unknown class 'satire'; the classes are"),
        (CLEAN + ROW.replace("false_attribution", ""), ":3: 'incorrectness_type' is empty"),
        (CLEAN + ROW.replace("Ten came.", " "), ":3: 'article' is empty"),
        (CLEAN.replace("Article", "Body"), ":2: missing the column article"),
        (CLEAN.replace("Incorrectness_Type", "Kind"), ":2: missing the column incorrectness_type"),
        ("Article,Correct_Summary,Label\na,b,fabrication", ":2: missing the column incorrect_summary"),
        ("Body,Gist\na,b", ":1: no header with a column named article"),
        (HEADER, ": holds no labelled summary"),
    ],
)
def test_a_bad_training_file_is_named_with_its_line(write, text, message):
    path = write(text, "a.csv")
    with pytest.raises(HalluspanError, match=re.escape(f"{path}{message}")):
        read_labelled(path)


def test_rows_with_only_a_correct_summary_are_left_out_and_counted(write, capsys):
    assert len(read_labelled(write(CLEAN + "T,H,Ten came.,,,Right.\n", "a.csv"))) == 1
    assert "left out 1 rows" in capsys.readouterr().err


def test_reading_for_prediction_keeps_good_rows_and_ignores_labels(write):
    good = {"id": 7, "article": "a", "summary": "b", "label": "satire"}
    too_long = good | {"summary": "b" * 100_001}
    listed, long, example = read_examples(write([good | {"article": ["a"]}, too_long, good]))
    assert listed.error.endswith(":1: 'article' must be text, not list")
    assert long.error.endswith("the limit is 100,000")
    assert example == Example(7, "a", "b", "en")


def test_the_lang_field_outranks_the_option_which_outranks_the_script(write):
    row = {"article": "a", "summary": "ಹೊಸ ಶಾಲೆ"}
    path = write([row | {"Lang": "TA"}, row | {"lang": ""}])
    assert [example.lang for example in read_examples(path, "Telugu")] == ["ta", "te"]
    assert [example.lang for example in read_examples(path)] == ["ta", "kn"]


@pytest.mark.parametrize("lang", ["ta", "te", "ml", "kn", "en"])
def test_the_script_gives_the_language(rows, lang):
    assert {language_of(row["incorrect_summary"]) for row in rows("train", [lang])} == {lang}


def test_latin_names_do_not_hide_a_script_and_other_scripts_are_undetermined():
    assert language_of("Samsung Galaxy Ultra அறிமுகம்") == "ta"
    assert language_of("Новая школа BBC") == language_of("123") == "und"
