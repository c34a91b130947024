"""A pandas DataFrame to input rows, and output rows to one."""

from collections.abc import Iterator, Sequence
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.records.names import EVIDENCE_FIELDS, LIBRARY_EVIDENCE_FIELDS, OUTPUT_FIELDS, field_name
from halluspan.records.python_literal import spelled_evidence


def frame_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    if not hasattr(frame, "itertuples"):
        raise HalluspanError(
            f"expected a pandas DataFrame, not {type(frame).__name__}; pass its rows as dicts"
        )
    if frame.columns.has_duplicates:
        raise HalluspanError(f"the column '{frame.columns[frame.columns.duplicated()][0]}' is given twice")
    # `read_csv` leaves a list of passages as the text that spells it.
    spelled = {
        name for name in frame.columns if field_name(name) in (*EVIDENCE_FIELDS, *LIBRARY_EVIDENCE_FIELDS)
    }
    return (
        {
            name: spelled_evidence(cell) if name in spelled and isinstance(cell, str) else cell
            for name, cell in zip(frame.columns, cells, strict=True)
        }
        for cells in frame.itertuples(index=False, name=None)
    )


def frame_of(rows: Sequence[dict[str, Any]], index: Any) -> Any:
    """Without `id`, so that it joins onto the input."""
    import pandas as pd

    return pd.DataFrame(rows, index=index, columns=[name for name in OUTPUT_FIELDS if name != "id"])
