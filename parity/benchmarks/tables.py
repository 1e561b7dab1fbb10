"""Measurements as Markdown matrices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean

Shape = tuple[int, int]


@dataclass(frozen=True)
class Cell:
    """One entry of the matrix that has this title."""

    title: str
    #: The labels that start its row, by their headings.
    row: dict[str, str]
    column: str
    text: str
    missed: bool = False
    #: What only the progress lines and the list of misses show.
    detail: str = ""

    def __str__(self) -> str:
        place = ", ".join([*self.row.values(), self.column])
        return f"{place}: {self.text}" + (f" [{self.detail}]" if self.detail else "")


@dataclass(frozen=True)
class Row:
    """Seconds on both sides for one piece of work, and the ratio that riata should reach."""

    work: str
    shape: Shape
    peer: str
    #: None if the peer is not installed.
    theirs: float | None
    ours: float
    target: float
    #: The target for the geometric mean over the rows of this work and peer, if there is one.
    mean_target: float | None = None

    def cell(self) -> Cell:
        start = RATIOS, _labels(self.work, self.peer, self.target), size(self.shape)
        if self.theirs is None:
            return Cell(*start, f"no peer ({duration(self.ours)})")
        ratio = self.theirs / self.ours
        text = f"{times(ratio)} ({duration(self.ours)})"
        return Cell(*start, text, ratio < self.target, f"peer {duration(self.theirs)}")


RATIOS = "The peer's time over riata's, with riata's time in brackets"


def _labels(work: str, peer: str, target: float) -> dict[str, str]:
    return {"Work": work, "Peer": peer, "Aim": f"{target:.3g}×"}


def size(shape: Shape) -> str:
    return f"{shape[0]} × {shape[1]}"


def times(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 9.95 else 1}f}×"


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if abs(seconds) >= 0.9995 else (1000 * seconds, "ms")
    return f"{value:.{0 if abs(value) >= 9.95 else 1 if abs(value) >= 0.995 else 2}f} {unit}"


def cells(found: Iterable[Row | Cell | str]) -> Iterator[Cell | str]:
    """Rows turned into cells as they come, and then their geometric means. Text is a note."""
    ratios = defaultdict(list)
    for item in found:
        yield item.cell() if isinstance(item, Row) else item
        if isinstance(item, Row) and item.mean_target and item.theirs is not None:
            ratios[item.work, item.peer, item.mean_target].append(item.theirs / item.ours)
    for (work, peer, target), each in ratios.items():
        mean, labels = geometric_mean(each), _labels(work, peer, target)
        if len(each) > 1:
            yield Cell("Over the shapes", labels, "Geometric mean", times(mean), mean < target)


def markdown(found: Iterable[Cell | str]) -> Iterator[str]:
    """A matrix for each title, with misses in italics, and then a list of the notes."""
    matrices, notes = defaultdict(list), []
    for item in found:
        (notes if isinstance(item, str) else matrices[item.title]).append(item)
    for title, entries in matrices.items():
        yield from (f"{title}:", "", *_matrix(entries), "")
    yield from (f"- {note}" for note in notes)


def _matrix(entries: list[Cell]) -> Iterator[str]:
    headings, columns = list(entries[0].row), list(dict.fromkeys(cell.column for cell in entries))
    rows = defaultdict(dict)
    for cell in entries:
        rows[*cell.row.values()][cell.column] = f"*{cell.text}*" if cell.missed else cell.text
    yield f"| {' | '.join(headings + columns)} |"
    yield "|" + "---|" * len(headings) + "--:|" * len(columns)
    for labels, texts in rows.items():
        yield f"| {' | '.join([*labels, *(texts.get(column, '') for column in columns)])} |"
