"""The names that a row's fields go by."""

import re
from functools import lru_cache

ANSWER_FIELDS = ("model_output_text", "answer", "response")
QUESTION_FIELDS = ("model_input", "question", "user_input")
EVIDENCE_FIELDS = ("evidence", "context", "contexts", "retrieved_contexts")
# DeepEval's, LangChain's and LlamaIndex's. Some are common words, so they count only without those above.
LIBRARY_ANSWER_FIELDS = ("actual_output", "result")
LIBRARY_QUESTION_FIELDS = ("input", "query")
LIBRARY_EVIDENCE_FIELDS = ("retrieval_context", "source_documents", "source_nodes")
OUTPUT_FIELDS = (
    "id", "hard_labels", "soft_labels", "spans", "claims", "support", "score", "grounded",
    "warnings", "error",
)  # fmt: skip


@lru_cache(maxsize=256, typed=True)
def field_name(name: object) -> str:
    """Fold case and spacing: ` Model Input ` is `model_input`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())
