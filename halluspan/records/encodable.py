"""Whether a value can be written as JSON in UTF-8."""

import json
import re
from typing import Any

from halluspan.errors import HalluspanError

_SURROGATE = re.compile("[\ud800-\udfff]")


def check_encodable(value: Any) -> None:
    """Refuse here what would stop the whole run when the row is written out."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (RecursionError, ValueError):
        raise HalluspanError("the row is nested too deeply") from None
    if _SURROGATE.search(text):
        raise HalluspanError("the text is not valid UTF-8; save the file as UTF-8")
