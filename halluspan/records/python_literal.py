"""A list or dict as Python prints it, or as numpy does, which is how pandas writes an array to a cell."""

import ast
import json
import re
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.records.encodable import check_encodable

_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<opens>[\[{(]) | (?P<closes>[\]})]) | (?P<dropped>,\s*dtype=[\w'<>|]+) | (?P<mark>[,:])
      | (?P<call>array|np\.\w+)(?=\()
      | (?P<value>[uU]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+") | [-+\w.]++)
    )""",
    re.VERBOSE | re.DOTALL,
)
_NUMPY_NAMES = {"nan": "None", "inf": "1e999", "-inf": "-1e999", "np.True_": "True", "np.False_": "False"}


def python_literal(text: str) -> Any:
    """Raises as `ast.literal_eval` does. Numpy leaves out the commas, and Python would join such strings."""
    source: list[str] = []
    position, depth, after_item = 0, 0, False
    while position < len(text):
        token = _TOKEN.match(text, position)
        # "..." stands where numpy left items out.
        if not token or token["value"] == "...":
            raise ValueError("not a literal")
        position = token.end()
        if token["dropped"]:
            continue
        if depth and after_item and (token["opens"] or token["call"] or token["value"]):
            source.append(",")
        depth += bool(token["opens"]) - bool(token["closes"])
        after_item = bool(token["closes"] or token["value"])
        if not token["call"]:
            source.append(_NUMPY_NAMES.get(token["value"], token[0]))
    return ast.literal_eval("".join(source))


def spelled_value(text: str) -> Any:
    """The list or object that `text` spells in JSON or Python, else `text`."""
    if text.lstrip()[:1] in ("[", "{"):
        for parse in (json.loads, python_literal):
            try:
                value = parse(text.strip())
                check_encodable(value)
                return value
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, HalluspanError):
                continue
    return text


def spelled_evidence(cell: str) -> Any:
    value = spelled_value(cell)
    # "[1]" is a citation mark, not a list of passages.
    return value if '"' in cell or "'" in cell or value == [] else cell
