from halluspan.cli.terminal import show
from halluspan.result import Claim, Result, Source, Span


def test_spans_come_with_their_type_correction_and_addressed_sources(capsys):
    sources = (
        Source(1, "It opened\nin 1931.", 4, 22, id="kb\u202e7"),
        Source(2, "1931", path=("bridges", 0, "\x1b[2J")),
        Source(None, "I saw it.", 0, 9),
    )
    span = Span(13, 17, "1958", 0.9, "It opened in 1931.")._explained("contradicted", sources, "19\x0731")
    claims = [
        Claim(0, 18, 0.9, "contradicted"),
        Claim(19, 25, 0, "supported"),
        Claim(26, 29, 0, "not_a_claim"),
    ]
    show(Result(1, "It opened in 1958. It is. Hi!", [span], [], 0.95, True, [], None, claims=claims), False)
    assert capsys.readouterr().out.splitlines() == [
        "It opened in [[1958]]. It is. Hi!",
        r"  13-17  0.90  contradicted  1958 -> 19\x0731",
        r"      evidence: passage 1 (id kb\u202e7) 4-22  It opened in 1931.",
        r'      evidence: passage 2 ["bridges", 0, "\u001b[2J"]  1931',
        "      evidence: question 0-9  I saw it.",
        "  claims: contradicted 0-18; supported 19-25; not a claim 26-29",
        "  support 0.50: the share of claims that are supported",
        "  score 0.95: the chance of a hallucination",
    ]
