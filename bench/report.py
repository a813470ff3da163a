"""Collects results as they come, and formats them."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import process

Record = dict[str, Any]
# What a target says, whether it holds or does not apply, and the figure.
Claim = tuple[str, bool | None, str]

NOT_TUNED = "not tuned"

# A ratio to one of these contenders takes the fastest of its modes that was timed.
MODES = {"torch.compile": ["torch.compile", "max-autotune"]}


class Results:
    """One record for each measurement, saved whenever one changes."""

    def __init__(self, path: Path | None, **settings: object) -> None:
        self.records: dict[tuple[str, ...], Record] = {}
        self._path = path
        self._settings = settings
        self._lock = threading.Lock()

    @contextmanager
    def step(self, action: str, *key: str) -> Iterator[Record]:
        """Adds what the body fills in to a record, or else why the body failed."""
        fields: Record = {}
        try:
            yield fields
            process.log(f"{action} {' '.join(key)} {json.dumps(fields)}")
        except (process.BenchError, OSError, ValueError) as error:
            fields["failure"] = str(error)
            process.log(f"FAILED {' '.join(key)}: {error}")
        self.update(key, fields)

    def update(self, key: tuple[str, ...], fields: Record) -> None:
        """Adds `fields` to a record."""
        with self._lock:
            self.records.setdefault(key, {"name": list(key)}).update(fields)
            if self._path:
                saved = {**self._settings, "results": list(self.records.values())}
                self._path.write_text(json.dumps(saved, indent=1) + "\n")

    def failed(self, *key: str) -> bool:
        """Tells whether a step of this record has failed."""
        return "failure" in self.records.get(key, {})

    def median_ms(self, *key: str) -> float | None:
        """Returns a record's time, if it gave a correct output."""
        return self.records.get(key, {}).get("median_ms")

    def lacks_tuning(self, *key: str) -> bool:
        """Tells whether a record was timed with a database that holds no kernel."""
        return self.records.get(key, {}).get("empty_database", False)

    def speed_up(self, row: str, ours: str, other: str) -> float | None:
        """Returns how many times faster than `other` `ours` was, if both were timed."""
        times = [self.median_ms(row, mode) for mode in MODES.get(other, [other])]
        time, theirs = self.median_ms(row, ours), min(filter(None, times), default=None)
        return theirs / time if time and theirs else None

    def footnotes(self) -> str:
        """Names the devices that ran, the empty databases and each failure's cause."""
        records = self.records.values()
        devices = sorted({r["device"] for r in records if "device" in r})
        return "\n".join(
            [f"- Device: {device}" for device in devices]
            + [
                f"- Not tuned: {' '.join(key)}: its database holds no kernel "
                "for this device and back end"
                for key in self.records
                if self.lacks_tuning(*key)
            ]
            + [
                f"- Failed: {' '.join(r['name'])}: {r['failure']}"
                for r in records
                if "failure" in r
            ]
        )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a Markdown table. Short rows end in empty cells."""
    lines = [header, ["---"] * len(header), *rows]
    padded = ([*line, *[""] * (len(header) - len(line))] for line in lines)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in padded)


def verdict(claim: str, met: bool | None, figures: str = "") -> str:
    """Returns a line that says whether a target is met; None means unmeasured."""
    outcome = {True: "met", False: "NOT MET", None: "not measured"}[met]
    return f"- {claim}: {outcome}" + (f" ({figures})" if figures else "")


def hold(claims: Sequence[Claim]) -> int:
    """Prints each verdict. Returns the exit status: 1 if a target was missed."""
    for claim in claims:
        print(verdict(*claim))
    return int(any(holds is False for _, holds, _ in claims))
