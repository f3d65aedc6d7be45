"""Chooses the passages that fit one result, and writes what the model reads."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from athena_r1.evidence.passages import Passage, section_title
from athena_r1.evidence.ranking import Ranked
from athena_r1.tools.labels.reading_places import SAFETY_SECTIONS, field_of

LONGEST_INDEX = 240  # characters that name the subsections left out
OMISSION = "[...]"


class Page(NamedTuple):
    passages: list[Passage]
    content: str


class Pager:
    """Pages through the asked passages, best first, and shows each page in the label's order."""

    def __init__(
        self,
        opening: Sequence[str],
        asked: Sequence[Passage],
        ranked: Mapping[Passage, Ranked],
        skip: int,
        asides: Set[Passage],
    ) -> None:
        """`ranked` has the essential passages first, with those of sections not asked for.

        `asides` come last, and start a page of their own.
        """
        wanted = set(asked)
        self.skip = skip
        self.queue = sorted(filter(wanted.__contains__, ranked), key=asides.__contains__)[skip:]
        self.most = sum(passage not in asides for passage in self.queue) or len(self.queue)
        self.alerts = [] if skip else [passage for passage in ranked if passage not in wanted]
        self.alerts.sort(key=lambda alert: (SAFETY_SECTIONS.index(field_of(alert)), alert.start))
        self.in_label_order = [*self.alerts, *asked]
        self.essentials = sum(ranked[passage].essential for passage in self.queue)
        self.opening = list(opening)
        if self.alerts:
            self.opening.append(
                f"Also shown, as bearing on the question: {titles_of(self.alerts)}."
            )

    def page(self, limit: int | None, budget: int) -> Page:
        """The essential passages, and at least one of those asked for, outrank limit and budget."""
        least = min(len(self.queue), max(1, self.essentials))
        most = max(least, min(self.most, limit or self.most))
        whole = self._page(most)
        if not budget or len(whole.content) <= budget:
            return whole
        more = range(least + 1, most)
        fitting = bisect_left(more, True, key=lambda size: len(self._page(size).content) > budget)
        return self._page(least + fitting)

    def _page(self, size: int) -> Page:
        chosen = {*self.alerts, *self.queue[:size]}
        passages = [passage for passage in self.in_label_order if passage in chosen]
        resumed = {after for before, after in pairwise(self.in_label_order) if before not in chosen}
        lines = [*self.opening, *_lines(passages, resumed)]
        if rest := self.queue[size:]:
            lines.append(
                f"\nLeft out: {len(rest)} of {self.skip + len(self.queue)} passages, in "
                f"{_index(rest)}. To read on, call again with skip={self.skip + size}."
            )
        return Page(passages, "\n".join(lines))


def titles_of(passages: Sequence[Passage]) -> str:
    return "; ".join(dict.fromkeys(section_title(passage.section) for passage in passages))


def _lines(passages: Sequence[Passage], resumed: Set[Passage]) -> Iterator[str]:
    for field, of_field in groupby(passages, field_of):
        yield f"\n## {section_title(field)}"
        headed = groupby(of_field, lambda passage: passage.shown_heading)
        for index, (heading, under_heading) in enumerate(headed):
            if heading or index:
                yield f"### {heading or section_title(field)}"
            yield from _under_heading(list(under_heading), resumed)


def _under_heading(passages: Sequence[Passage], resumed: Set[Passage]) -> Iterator[str]:
    """An omission is marked, or one row's "Examples:" would read as those of the row above."""
    for before, passage in zip([None, *passages], passages, strict=False):
        if before and passage in resumed:
            yield OMISSION
        if passage.stem and not (before and before.stem == passage.stem):
            yield passage.stem.display
        yield f"  - {passage.display}" if passage.stem else passage.display


def _index(rest: Sequence[Passage]) -> str:
    """The subsections left out, those that bear most on the question first."""
    counts = Counter(passage.subsection or section_title(passage.section) for passage in rest)
    named: list[str] = []
    for name, count in counts.items():
        entry = f"{name} ({count})"
        if named and len("; ".join([*named, entry])) > LONGEST_INDEX:
            return f"{'; '.join(named)}; and {len(counts) - len(named)} more"
        named.append(entry)
    return "; ".join(named)
