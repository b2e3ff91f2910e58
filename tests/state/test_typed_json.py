"""Reading JSON as typed values: leniently for run state, and strictly for jobs and results."""

from dataclasses import dataclass, field
from typing import Literal

import pytest

from relay.state.typed_json import WrongShape, from_json, to_json


@dataclass(frozen=True)
class Item:
    result: Literal["passed", "failed"]
    seconds: float = 0


@dataclass(frozen=True)
class Report:
    items: tuple[Item, ...] = ()
    sizes: dict[str, int] = field(default_factory=dict)
    last: Item | None = None


WHOLE = Report((Item("failed", 1.5),), {"a": 1}, Item("passed", 2))


@pytest.mark.parametrize("strict", [False, True])
def test_a_value_reads_back_and_an_unknown_key_is_ignored(strict):
    assert from_json(Report, to_json(WHOLE) | {"newer": 1}, strict=strict) == WHOLE


@pytest.mark.parametrize(
    ("name", "written", "read_leniently"),
    [
        ("items", [{"result": "crashed", "seconds": 1}], ()),
        ("items", [{"result": "failed", "seconds": "1"}], (Item("failed"),)),
        ("items", [{"result": "failed"}], (Item("failed"),)),
        ("items", None, ()),
        ("sizes", {"a": "one", "b": 2}, {"b": 2}),
        ("last", {"result": "failed", "seconds": None}, Item("failed")),
    ],
)
def test_a_part_of_the_wrong_shape_is_passed_over_unless_strict(name, written, read_leniently):
    data = to_json(WHOLE) | {name: written}

    assert getattr(from_json(Report, data), name) == read_leniently
    with pytest.raises(WrongShape):
        from_json(Report, data, strict=True)
