import numpy as np
import pytest

from halluspan import Detector
from halluspan.explain.corrections import Corrector
from halluspan.pipeline import support_pipeline
from halluspan.records.record import parse_record

BRIDGE = "The Harlow Bridge opened in 1931. It is 420 metres long and was designed by Ines Marlowe."


def correction(answer, wrong, evidence):
    pipeline = support_pipeline()
    doc = pipeline.doc(parse_record({"answer": answer, "evidence": evidence}, 1))
    place = answer.index(wrong), answer.index(wrong) + len(wrong)
    claim = int(np.searchsorted([each.start for each in doc.claims], place[0], "right")) - 1
    found = Corrector(doc, pipeline.lexicon).correction(claim, place, lambda _: None)
    return found and found.text


@pytest.mark.parametrize(
    ("answer", "wrong", "evidence", "expected"),
    [
        ("The Harlow Bridge opened in 1958.", "1958", BRIDGE, "1931"),
        ("The bridge is 520 metres long.", "520", BRIDGE, "420"),
        ("The bridge is 420 feet long.", "420 feet", BRIDGE, "420 metres"),
        ("The bridge was designed by Ines Carter.", "Carter", BRIDGE, "Marlowe"),
        ("桥长520米。", "520", "这座桥长420米。", "420"),
        ("The total is 95 euros.", "95", {"order": "A", "total": "59 euros"}, "59"),
        ("Das Limit ist 35.000.", "35.000", "Das Limit ist 25,000.00.", "25.000,00"),
        ("The parcel is 1Z99AA1048.", "1Z99AA1048", "The parcel is 1Z99AA1084.", "1Z99AA1084"),
        ("The invoice is INV-1043.", "1043", "The invoice is INV-1042.", "1042"),
        ("It is due on 30.04.2026.", "30.04.2026", "It is due on 2025-04-30.", "2025-04-30"),
    ],
)
def test_a_correction_is_the_evidences_own_words(answer, wrong, evidence, expected):
    assert correction(answer, wrong, evidence) == expected


@pytest.mark.parametrize(
    ("answer", "wrong", "evidence"),
    [
        ("The bridge was painted green by the town's volunteers.", "painted green by the town's", BRIDGE),
        ("The bridge weighs 900 tonnes.", "900", "The bridge is 420 metres long."),
        ("Tickets cost 7 euros.", "7", ["Tickets cost 5 euros.", "Tickets cost 9 euros."]),
        ("It locks for 60 minutes.", "60 minutes", "It locks for 1 hour."),
        ("The charge was $149.99.", "149.99", "The charge was 14999."),
        ("It took 3 or 4 days.", "3 or 4", "It took 9 days."),
        ("The warranty is 2 years.", "2", {"warranty_months": 36, "ok": True}),
        ("Die Lieferung dauert 3 Tage.", "3 Tage", "Delivery takes 3 weeks."),
    ],
    ids=[
        "no-value",
        "other-dimension",
        "two-readings",
        "same-length",
        "cents",
        "one-for-two",
        "key",
        "language",
    ],
)
def test_there_is_none_where_it_would_be_a_guess(answer, wrong, evidence):
    assert correction(answer, wrong, evidence) is None


@pytest.mark.parametrize("model", ["fast", "full"])
def test_the_corrected_answer_comes_back_clean(model):
    detector = Detector.load(model, device="cpu")
    result = detector.detect("The Harlow Bridge opened in 1958. It is 420 metres long.", evidence=BRIDGE)
    assert result.corrected == "The Harlow Bridge opened in 1931. It is 420 metres long."
    assert result.spans[0].type == "contradicted"
    assert result.spans[0].sources[0].text == "The Harlow Bridge opened in 1931."
    assert not detector.detect(result.corrected, evidence=BRIDGE).spans
