from random import Random

from autolabel.answers.altered import altered, misplaced
from halluspan.records.record import parse_record

EVIDENCE = "In 2019 the chemist Mara Voss hired the clerk Ivo Brandt. She paid him 400 euros for 12 days."
RIGHT = "The chemist Mara Voss took on Ivo Brandt as a clerk. He earned 400 euros in 12 days of work."
INVENTION = "He later moved to the coast."


def record(answer, spans=(), source="a"):
    fields = {"answer": answer, "evidence": EVIDENCE, "source": source, "lang": "en"}
    return parse_record(fields | {"hard_labels": list(spans), "unsupported": list(spans)}, answer)


def items(records, task):
    return [each for seed in range(30) for each in altered(records, Random(seed)) if each["task"] == task]


def marked(item):
    return tuple(item["answer"][start:end] for start, end in item["hard_labels"])


def test_a_name_or_number_gives_way_only_to_another_of_its_kind_from_the_evidence():
    assert set(map(marked, items([record(RIGHT)], "exchanged"))) == {
        ("Ivo Brandt", "Mara Voss"),
        ("Mara Voss",),
        ("Ivo Brandt",),
        ("12", "400"),
        ("400",),
        ("12",),
    }


def test_things_listed_together_keep_their_places():
    assert not items([record("It was about Mara Voss and Ivo Brandt, mostly.")], "exchanged")


def test_an_invention_is_planted_only_in_a_right_answer_on_its_own_source():
    wrong = record(f"He was paid. {INVENTION}", [(13, 13 + len(INVENTION))])
    planted = items([record(RIGHT), record("She hired a clerk.", source="b"), wrong], "planted")
    assert set(map(marked, planted)) == {(INVENTION,)}
    assert {each["answer"].replace(f" {INVENTION}", "") for each in planted} == {RIGHT}


def test_a_person_is_renamed_at_every_mention():
    evidence = "The chemist Mara Voss hired the clerk Ivo Brandt. Voss paid well, so Brandt stayed."
    fields = {"evidence": evidence, "source": "a", "lang": "en", "hard_labels": []}
    summary = parse_record(fields | {"answer": "Mara Voss hired a clerk, whom Voss paid well."}, 1)
    made = [each for seed in range(9) for each in misplaced([summary], Random(seed))]
    assert {(each["answer"], marked(each)) for each in made if each["id"].endswith("0")} == {
        ("Ivo Brandt hired a clerk, whom Brandt paid well.", ("Ivo Brandt", "Brandt"))
    }
