"""LangChain and pandas run here for real. DeepEval and LlamaIndex do where they are installed."""

import io

import pandas as pd
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore

from halluspan import Detector
from halluspan.records.passages import passages_of

QUESTION, ANSWER, TEXT = "What do lockers cost?", "Lockers cost 5 euros.", "Lockers cost 2 euros."
DOCUMENT = Document(TEXT, id="faq", metadata={"page": 5})


@pytest.fixture(scope="module")
def fast():
    return Detector.load("fast")


@pytest.fixture(scope="module")
def named(fast):
    result = fast.detect(ANSWER, QUESTION, [{"text": TEXT, "id": "faq"}]).to_dict()
    assert result["spans"][0]["sources"][0] == {
        "passage": 0,
        "start": 0,
        "end": 21,
        "text": TEXT,
        "id": "faq",
    }
    return result


@pytest.fixture(scope="module")
def unnamed(fast):
    return fast.detect(ANSWER, QUESTION, TEXT).to_dict()


@pytest.mark.parametrize(
    "passage",
    [
        {"text": TEXT, "id": "faq", "score": 5},
        {"content": TEXT, "chunk_id": "faq", "similarity": 5, "page": 5, "title": None},
        {"page_content": TEXT, "metadata": {"source": "faq", "page": 5}},
        {"node": {"id_": "faq", "text": TEXT, "end_char_idx": 5}, "score": 5},
        [{"page_content": TEXT, "id": "faq"}, 5],
        {"context": TEXT, "source": "faq"},
        (DOCUMENT, 5.0),
        DOCUMENT,
    ],
)
def test_a_retrievers_metadata_is_no_evidence(fast, named, passage):
    for evidence in (passage, [passage]):
        assert fast.detect(ANSWER, QUESTION, evidence).to_dict() == named


def test_a_title_is_evidence_and_so_is_all_of_a_tools_record():
    titled, review = passages_of([{"title": "Pool", "text": TEXT, "score": 5}, {"text": "Fine", "stars": 5}])
    assert (titled.data, review.data) == ({"title": "Pool", "text": TEXT}, {"text": "Fine", "stars": 5})


def test_langchain(fast, named):
    store = InMemoryVectorStore.from_documents([DOCUMENT], DeterministicFakeEmbedding(size=4))
    asked = RunnablePassthrough().pick("input")
    chain = RunnablePassthrough.assign(
        context=asked | store.as_retriever(), answer=asked | FakeListChatModel(responses=[ANSWER])
    )
    assert fast.detect(chain.invoke({"input": QUESTION})).to_dict() == named
    assert fast.detect(ANSWER, QUESTION, store.similarity_search_with_score(QUESTION)).to_dict() == named
    (result,) = fast.detect_many([{"query": QUESTION, "result": ANSWER, "source_documents": [DOCUMENT]}])
    assert result.to_dict() == named


def test_common_words_count_only_without_our_own_names(fast, unnamed):
    row = {"answer": ANSWER, "question": QUESTION, "context": TEXT, "result": "PASS", "input": "x"}
    assert fast.detect(row | {"query": 3, "retrieval_context": [ANSWER]}).to_dict() == unnamed


def test_a_saved_deepeval_case_is_checked_against_what_was_retrieved(fast, unnamed):
    case = {"input": QUESTION, "actual_output": ANSWER, "expected_output": TEXT}
    assert fast.detect(case | {"retrieval_context": [TEXT], "context": [ANSWER]}).to_dict() == unnamed
    assert fast.detect(case | {"retrieval_context": None, "context": [TEXT]}).to_dict() == unnamed
    assert not fast.detect(case | {"retrieval_context": [], "context": [TEXT]}).grounded


def test_deepeval(fast, named, unnamed):
    cases = pytest.importorskip("deepeval.test_case")
    given = {"input": QUESTION, "actual_output": ANSWER}
    retrieved = cases.LLMTestCase(**given, retrieval_context=[TEXT], context=[ANSWER])
    assert [each.to_dict() for each in fast.detect_many([retrieved])] == [unnamed]
    sourced = cases.LLMTestCase(
        **given, retrieval_context=[cases.RetrievedContextData(context=TEXT, source="faq")]
    )
    assert fast.detect(sourced).to_dict() == named
    called = cases.LLMTestCase(**given, tools_called=[cases.ToolCall(name="faq", output=TEXT)])
    assert fast.detect(called).to_dict() == named


def test_llama_index(fast, named):
    schema = pytest.importorskip("llama_index.core.schema")
    from llama_index.core.base.response.schema import Response, StreamingResponse
    from llama_index.core.chat_engine.types import AgentChatResponse

    node = schema.TextNode(text=TEXT, id_="faq", metadata={"page": 5})
    nodes = [schema.NodeWithScore(node=node, score=5)]
    for response in (
        Response(ANSWER, nodes),
        StreamingResponse((piece for piece in (ANSWER[:4], ANSWER[4:])), nodes),
        AgentChatResponse(ANSWER, source_nodes=nodes),
    ):
        assert fast.detect(response, QUESTION).to_dict() == named
    for evidence in (nodes, node, [schema.Document(text=TEXT, id_="faq")], [nodes[0].model_dump()]):
        assert fast.detect(ANSWER, QUESTION, evidence).to_dict() == named


def test_a_dataframe_gives_one_that_joins_onto_it(fast, unnamed):
    frame = pd.DataFrame(
        {"id": [1, 2], "Question": QUESTION, "answer": [ANSWER, None], "contexts": [[TEXT], [TEXT]]},
        index=["a", "b"],
    )
    for given in (frame, pd.read_csv(io.StringIO(frame.to_csv()), index_col=0)):
        both = given.join(fast.detect_frame(given))
        assert both.loc["a", list(unnamed)].to_dict() == unnamed
        assert "missing the answer" in both.loc["b", "error"] and pd.isna(both.loc["b", "score"])
    assert next(fast.detect_many(frame)).to_dict() == fast.detect(frame.iloc[0]).to_dict() == unnamed
    assert fast.detect_frame(frame[:0]).empty
    assert fast.detect_frame(frame, threshold=1).loc["a", "spans"] == []
