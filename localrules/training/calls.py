"""What a call of `train` asks for: something new, or the rest of a call that was interrupted."""

import math
import zlib
from typing import Any

import numpy as np

from localrules.checks import known, whole
from localrules.rules import Rule
from localrules.training.history import History
from localrules.training.record import Call, state_of
from localrules.training.schedules import SCHEDULES, Schedule
from localrules.training.task import Task

DEFAULTS: dict[str, Any] = {"batch_size": 64, "schedule": "linear"}
A_FUNCTION = "a function"


def open_call(
    rule: Rule,
    task: Task,
    epochs: int | None,
    batch_size: int | None,
    schedule: str | Schedule | None,
) -> tuple[Call, Schedule]:
    """The unfinished call, if this one asks for nothing else. If it does, a new one."""
    state = state_of(rule)
    asked: dict[str, Any] = {
        "data": fingerprint(task),
        "phases": [phase.name for phase in rule.phases()],
        "settings": repr((state.optimiser, state.seed, state.labels, rule.net.runs, state.rates)),
        "class weights": repr(state.class_weight),
    }
    if epochs is not None:
        asked["epochs"] = whole("epochs", epochs)
    if batch_size is not None:
        asked["batch_size"] = whole("batch_size", batch_size)
    if schedule is not None:
        named = not callable(schedule)
        asked["schedule"] = known("schedule", str(schedule), SCHEDULES) if named else A_FUNCTION

    call = state.call
    if call is None or any(call.asked[key] != value for key, value in asked.items()):
        asked = DEFAULTS | asked
        asked.setdefault("epochs", enough_epochs(task.size, asked["batch_size"]))
        state.end_call()
        call = state.call = Call(asked, History(rule.name, state.rates, state.shared))
    if callable(schedule):
        return call, schedule
    if call.asked["schedule"] == A_FUNCTION:
        raise ValueError(
            "The call that was interrupted had a schedule of your own, which is not stored. "
            "To finish that call, pass the schedule again. To start anew, name another."
        )
    return call, SCHEDULES[call.asked["schedule"]]


def enough_epochs(rows: int, batch_size: int) -> int:
    """5, or on small data enough for 1,000 batches, up to 300."""
    return min(300, max(5, math.ceil(1000 / math.ceil(rows / batch_size))))


def fingerprint(task: Task) -> int:
    """A checksum of the targets and of some rows, which tells one data set from another."""
    x, y = task.data.x_train, task.data.y_train
    checksum = zlib.crc32(np.ascontiguousarray(x[:: max(1, len(x) // 64)]).tobytes(), len(x))
    return checksum if y is None else zlib.crc32(y.tobytes(), checksum)
