"""A conversation, as OpenAI, Anthropic or LangChain write it, to an answer, a question and evidence."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import regex

from halluspan.errors import HalluspanError
from halluspan.records.encodable import check_encodable
from halluspan.records.objects import plain
from halluspan.records.passages import Passage, is_blank, is_retrieved, passages_of
from halluspan.text.prose import prose_sentences

_ROLES = {
    "system": "system", "developer": "system", "user": "user", "human": "user",
    "assistant": "assistant", "ai": "assistant", "tool": "tool", "function": "tool",
}  # fmt: skip
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call", "custom_tool_call")
_RESULTS = ("tool_result", "mcp_tool_result", "function_call_output", "custom_tool_call_output")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_ASKS = regex.compile(r"[?？؟]\W*$")
_LONGEST_QUESTION = 1000


class _Message(NamedTuple):
    where: str
    role: str
    parts: list[Mapping[str, Any]]

    def text(self) -> str:
        texts = (part.get("text") or part.get("refusal") or "" for part in self.parts if _is_text(part))
        # Anthropic cuts an answer into blocks at each citation, also within a sentence.
        return ("" if self.role == "assistant" else "\n").join(texts)


@dataclass
class Conversation:
    """`retrieved` counts the passages that tools or attachments gave, and `tool_results` their replies."""

    answer: str = ""
    question: str = ""
    evidence: list[Passage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    retrieved: int = 0
    tool_results: int = 0


def read_conversation(given: Any, system: Any, answer: str | None, has_evidence: bool) -> Conversation:
    """The last assistant message is the answer, unless `answer` is given. Earlier ones support nothing."""
    if not isinstance(given, list | tuple):
        raise HalluspanError(f"'messages' must be a list of messages, not {type(given).__name__}")
    messages = [] if is_blank(system) else [_Message("system", "system", _parts(system, "system"))]
    messages += [_message(plain(each), f"messages[{at}]") for at, each in enumerate(given)]
    if answer is None:
        answer, messages = _answer_and_history(messages)
    elif own := [
        at for at, each in enumerate(messages) if each.role == "assistant" and each.text() == answer
    ]:
        messages = messages[: own[-1] + 1]
    conversation, tools = Conversation(answer), _tool_names(messages)
    asking = next((each for each in reversed(messages) if each.role == "user" and each.text().strip()), None)
    for message in messages:
        _add_parts(conversation, message, tools)
        if message.role == "system":
            conversation.evidence += _named(message.text(), "system")
        elif message.role == "user" and message is not asking:
            conversation.evidence += _named(_stated_and_asked(message.text())[0], message.where)
    if asking:
        _add_question(conversation, asking, has_evidence or bool(conversation.evidence))
    check_encodable([answer, conversation.question, conversation.evidence])
    return conversation


def text_of(value: Any) -> Any:
    """The text of an assistant's message, such as a chain returns. Any other value as it is."""
    if isinstance(value, Mapping) and _ROLES.get(str(value.get("role") or value.get("type"))) == "assistant":
        return _message(value, "answer").text()
    return value


def _message(given: Any, where: str) -> _Message:
    if not isinstance(given, Mapping):
        raise HalluspanError(f"{where} must be an object with a role and content, not {type(given).__name__}")
    kind = str(given.get("role") or given.get("type") or "").strip()
    role = _ROLES.get(kind.lower())
    if role is None and not given.get("role") and (kind in _THOUGHTS or "_" in kind):
        # The Responses API lists calls and their results beside the messages.
        return _Message(where, "assistant" if kind in _CALLS else "tool", [given])
    if role is None:
        raise HalluspanError(f"{where} has the role {kind!r}; expected system, user, assistant or tool")
    if role == "tool":
        return _Message(where, role, [{**given, "type": "tool_result"}])
    calls = [{**call, "type": "tool_use"} for call in _parts(given.get("tool_calls"), where)]
    calls += [{"type": "tool_use"}] * bool(given.get("function_call"))
    if not (calls or "content" in given or "refusal" in given):
        raise HalluspanError(f"{where} has no content")
    content = given.get("refusal") if given.get("content") is None else given["content"]
    return _Message(where, role, _parts(content, where) + calls)


def _parts(content: Any, where: str) -> list[Mapping[str, Any]]:
    content = plain(content)
    items = content if isinstance(content, list) else [content]
    parts = [{"type": "text", "text": each} if isinstance(each, str) else each for each in items]
    parts = [part for part in parts if part is not None]
    for part in parts:
        if not isinstance(part, Mapping) or not isinstance(
            part.get("text") or part.get("refusal") or "", str
        ):
            raise HalluspanError(f"{where}: the content must be text or a list of parts")
    return parts


def _is_text(part: Mapping[str, Any]) -> bool:
    return part.get("type") in _TEXT_PARTS or (part.get("type") is None and "text" in part)


def _answer_and_history(messages: list[_Message]) -> tuple[str, list[_Message]]:
    """What came after the answer cannot have supported it."""
    last = max((at for at, each in enumerate(messages) if each.role == "assistant"), default=None)
    if last is None:
        raise HalluspanError("'messages' holds no assistant message, so there is no answer to check")
    reply = messages[last]
    if reply.parts and not reply.text().strip() and not all(map(_is_text, reply.parts)):
        raise HalluspanError(
            f"{reply.where}, the last assistant message, has no text; does the log end at a tool call?"
        )
    return reply.text(), messages[: last + 1]


def _tool_names(messages: Sequence[_Message]) -> dict[str, Any]:
    calls = (part for message in messages for part in message.parts if part.get("type") in _CALLS)
    names = {}
    for call in calls:
        named = next(
            (each for each in map(call.get, ("function", "custom")) if isinstance(each, Mapping)), call
        )
        names[str(call.get("call_id") or call.get("id"))] = named.get("name")
    return names


def _add_parts(conversation: Conversation, message: _Message, tools: Mapping[str, Any]) -> None:
    for part in message.parts:
        if _is_text(part) or part.get("type") in (*_CALLS, *_THOUGHTS):
            continue
        name = message.where
        if part.get("type") in _RESULTS:
            call = part.get("tool_call_id") or part.get("tool_use_id") or part.get("call_id")
            tool = part.get("name") or (call and tools.get(str(call)))
            name = ":".join(str(each) for each in (tool, call) if each) or name
            conversation.tool_results += 1
        passages = list(_read_part(part, name, message.where, conversation.warnings))
        conversation.evidence += passages
        conversation.retrieved += len(passages)


def _read_part(
    part: Mapping[str, Any], name: str, where: str, warnings: list[str], is_inner: bool = False
) -> Iterator[Passage]:
    kind, source = part.get("type"), part.get("source")
    if _is_text(part):
        yield from tool_passages(part.get("text"), name)
    elif kind in _RESULTS and not is_inner:
        content = plain(
            part["output"] if part.get("content") is None and "output" in part else part.get("content")
        )
        if isinstance(content, list) and any(map(_is_block, content)):
            for block in _parts(content, where):
                yield from _read_part(block, name, where, warnings, is_inner=True)
        else:
            yield from tool_passages(content, name)
    elif kind == "search_result":
        yield from _named(
            _Message(where, "tool", _parts(part.get("content"), where)).text(), str(source or name)
        )
    elif kind == "document" and isinstance(source, Mapping) and source.get("type") in ("text", "content"):
        text = _Message(where, "tool", _parts(source.get("data") or source.get("content"), where)).text()
        yield from _named(text, str(part.get("title") or name))
    else:
        warnings.append(f"{where} holds a part of type {kind}, which was not read")


def _is_block(item: Any) -> bool:
    """A part of a message, and not a record of a tool's own JSON."""
    if not isinstance(item, Mapping):
        return False
    if item.get("type") in _TEXT_PARTS:
        return isinstance(item.get("text"), str)
    has_payload = any(item.get(key) for key in ("source", "image_url", "file_id"))
    return has_payload and item.get("type") in (
        "search_result",
        "document",
        "image",
        "image_url",
        "input_image",
    )


def tool_passages(result: Any, name: str) -> list[Passage]:
    """JSON stays JSON, except that a retriever's list of passages is read as such."""
    if isinstance(result, str) and result.lstrip().startswith(("[", "{", "null")):
        with suppress(ValueError, RecursionError):
            result = json.loads(result)
    if isinstance(result, list) and all(map(is_retrieved, result)):
        return [
            Passage.of(each, (), name if each.id is None else each.id, each.data)
            for each in passages_of(result)
        ]
    return _named(result, name)


def _named(value: Any, name: str) -> list[Passage]:
    return [Passage.of(each, (), name, each.data) for each in passages_of([value])]


def _stated_and_asked(text: str) -> tuple[str, str]:
    """What a question presumes is no evidence. It is blanked in place, so that offsets stay the message's."""
    asked = [(start, end) for start, end in prose_sentences(text) if _ASKS.search(text[start:end])]
    stated = list(text)
    for start, end in asked:
        stated[start:end] = " " * (end - start - 1) + "\n"
    return "".join(stated).rstrip(), " ".join(text[start:end] for start, end in asked)


def _add_question(conversation: Conversation, asking: _Message, has_evidence: bool) -> None:
    """A question's statements count only beside other evidence, and its lists and tables not at all."""
    text = conversation.question = asking.text()
    is_pasted = "\n" in text.strip() or len(text) > _LONGEST_QUESTION
    if is_pasted or (not has_evidence and len(prose_sentences(text)) > 1):
        stated, conversation.question = _stated_and_asked(text)
        conversation.evidence += _named(stated, asking.where)
