import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.components import find
from halluspan.segment.markdown import segment
from halluspan.text.emphasis import SEAM, seamless

PIECES = ["# ", "- ", "1. ", "**", "`", "```", "|", "|---|", "> ", "\n", "\n\n", "\r\n", "  ", "[2]", "<b>"]


def claims(answer):
    found = segment(answer)

    def read(place):
        return " ".join(found.text[slice(*place[:2])].split())

    return [(read(claim), claim.kind, list(map(read, claim.lead))) for claim in found.claims]


def test_an_item_is_read_with_its_heading_and_lead_in():
    assert claims("## Cover\n\nIt excludes:\n\n- **Floods**\n  - of rivers\n- Theft") == [
        ("Cover", "heading", []),
        ("It excludes:", "paragraph", ["Cover"]),
        ("Floods", "item", ["Cover", "It excludes:"]),
        ("of rivers", "item", ["Cover", "It excludes:", "Floods"]),
        ("Theft", "item", ["Cover", "It excludes:"]),
    ]


def test_a_bold_line_and_typed_bullets_are_a_heading_and_items():
    assert claims("**Team**\n• Email\n• Phone")[1:] == [
        ("Email", "item", ["Team"]),
        ("Phone", "item", ["Team"]),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_cell_is_read_with_its_column(newline):
    answer = newline.join(["| Plan | Seats |", "|---|--:|", "| Basic | 3 |", "| Team | |"])
    cells = [[(answer[a:b], answer[c:d]) for (a, b), (c, d) in row.cells] for row in segment(answer).claims]
    assert cells == [[("Plan", "Basic"), ("Seats", "3")], [("Plan", "Team")]]


def test_code_is_checked_line_by_line_and_thinking_is_not():
    assert claims("<think>It is 9.</think>\n```sh\nls --all\n```") == [("ls --all", "code", [])]


def test_step_numbers_claim_nothing():
    answer = "Schritt 1: Öffnen.\n\nSchritt 2: Warte 3 Minuten."
    assert [answer[a:b] for a, b in segment(answer).numbering] == ["Schritt 1", "Schritt 2"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join))
def test_claims_are_ordered_ranges_of_the_untouched_answer(answer):
    found = segment(answer)
    assert all(kept in (" ", SEAM, given) for kept, given in zip(found.text, answer, strict=True))
    edges = [0, *(edge for claim in found.claims for edge in claim[:2]), len(answer)]
    assert edges == sorted(edges)


def test_a_whole_sentence_in_a_list_needs_no_sentence_above_it():
    answer = "# Rooms\n\nAll are quiet.\n\n- Each has a desk.\n- A kettle"
    assert [lead for *_, lead in claims(answer)[2:]] == [["Rooms"], ["Rooms", "All are quiet."]]
    assert len(find("segmenter", "markdown.v1")(answer).claims[2].lead) == 2


def test_emphasis_joins_what_it_touches_except_digits():
    assert seamless(segment("是**三班**, (`x`) and 2**3").text) == "是三班, (x) and 2  3"
