"""A list or dict as Python prints it, or as numpy does, which is how pandas writes an array to a cell."""

import ast
import re
from typing import Any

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
