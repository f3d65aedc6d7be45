"""The tool that searches the user's own documents."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.ledger import NEXT_TURN
from athena_r1.core.records import (
    Extract,
    FromDocuments,
    Gap,
    ToolResult,
    ToolSpec,
    nothing,
    own_evidence,
    own_name,
    tool_result,
)
from athena_r1.core.settings import Settings
from athena_r1.core.trace import SEARCH_DOCUMENTS
from athena_r1.evidence import citation
from athena_r1.evidence.documents import scope
from athena_r1.evidence.documents.differences import Difference, difference
from athena_r1.evidence.documents.finding import Drug, Found, Sought, files_naming, find
from athena_r1.evidence.documents.index import File, Index, stems_in
from athena_r1.evidence.documents.naming import classes_in
from athena_r1.evidence.documents.showing import block_of
from athena_r1.evidence.question import read_question
from athena_r1.evidence.source import LabelSource
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels.searching_listing import quote
from athena_r1.tools.tool import Tool

_MOST_DRUGS = 30
_ROOM, _ROOM_PER_DRUG = 1200, 300  # characters of passages
_MOST_COMPARED = 12  # of a drug's pieces
_MOST_NAMED = 5  # files
_NOT_COMPARED = (
    "Your documents are compared with the label only in plain doses and limits, so they may "
    "differ where nothing says so."
)

DOCUMENTS_TOOL = Tool(
    ToolSpec(
        name=SEARCH_DOCUMENTS,
        description=(
            "Search the user's own documents: their hospital's protocols, formulary and local "
            "guidelines. Gives passages with file, place and date. They are not the FDA label: "
            "name the file when you use one, and give the label's advice as well."
        ),
        parameter={
            "type": "object",
            "properties": {
                "query": {
                    "type": "string",
                    "maxLength": 2000,
                    "description": "What to look for. Left out, it is the question in hand.",
                },
                "drug_names": {
                    "type": "array",
                    "items": {"type": "string", "maxLength": 200},
                    "maxItems": _MOST_DRUGS,
                    "description": "The drugs whose passages are wanted.",
                },
                "review": {
                    "type": "boolean",
                    "description": "Give only restrictions, limits and what fits this patient.",
                },
            },
            "required": [],
        },
    ),
    "documents",
)


class Documents:
    def __init__(self, settings: Settings, labels: Callable[[], LabelSource]) -> None:
        assert settings.documents
        self._index, self._labels = Index(Path(settings.documents), settings.home), labels

    def check(self) -> str:
        """Reads what is new, and raises SourceUnavailableError if anything is left unread."""
        with self._index.up_to_date() as files:
            unread = [f"\n      {file.name} {why}." for file in files for why in file.unread]
        read = [file for file in files if file.pieces]
        told = f"{_count(read)} read in {self._index.folder}."
        if unread or not read:
            raise SourceUnavailableError(told + "".join(unread))
        return told

    def search(self, arguments: Mapping[str, Any], context: CallContext) -> ToolResult:
        sought = self._sought(arguments, context)
        try:
            with self._index.up_to_date() as files:
                found = find(self._index, sought)
                naming = [] if found else files_naming(self._index, sought.drugs)
        except SourceUnavailableError as error:
            return nothing("unavailable", f"Your documents could not be searched. {error}")
        gaps = list(_unread(files, sought))
        if found:
            return self._result(found, sought, {file.name: file.date for file in files}, gaps)
        remarks = list(_none_found(files, naming))
        content = " ".join([*remarks, *(gap["what"] for gap in gaps)])
        return tool_result(
            "ok" if gaps else "silent",
            f"{'not_checked' if gaps else 'silent'}: {content}",
            gaps=gaps,
            remarks=[] if arguments.get("query") else remarks,  # that was not the reader's question
        )

    def _sought(self, arguments: Mapping[str, Any], context: CallContext) -> Sought:
        source, said = self._labels(), context.said or context.question
        query, patient = arguments.get("query") or "", context.patient(source)
        latest = query or said.rpartition(NEXT_TURN)[2]
        named = [one.text for one in source.mentions(query) if one.kind != "misspelt"]
        asked = [*(arguments.get("drug_names") or ()), *named]
        if not (asked or arguments):
            asked = [one.text for one in source.mentions(latest) if one.kind != "misspelt"]
        taken = (m["name"] for m in patient["medicines"] if m["status"] in ("present", "proposed"))
        return Sought(
            read_question(query or said, patient),
            latest,
            [self._drug(name) for name in list(dict.fromkeys(asked))[:_MOST_DRUGS]],
            [] if asked else classes_in(latest),
            [self._drug(name) for name in taken],
            bool(arguments.get("review")),
        )

    def _drug(self, name: str) -> Drug:
        """The labels may know what is in a brand that the list of all names lacks."""
        names = self._index.names
        ingredients = [i for one in self._labels().mentions(name) for i in one.ingredients]
        keys = {name.casefold(), *names.drugs(name), *ingredients, "+".join(sorted(ingredients))}
        keys |= {key for ingredient in ingredients for key in names.drugs(ingredient)}
        return Drug(
            name, frozenset(part for key in keys for part in (key, *key.split("+")) if part)
        )

    def _result(
        self, found: Sequence[Found], sought: Sought, dates: Mapping[str, str], gaps: list[Gap]
    ) -> ToolResult:
        differing = dict(self._differences(found, sought))
        shown = _within_room(sorted(found, key=lambda one: one.stored.id not in differing), sought)
        result = tool_result("ok", "", gaps=gaps, remarks=[_NOT_COMPARED] * bool(sought.drugs))
        told = result["documents"] = FromDocuments(passages=[], differences=[], differing=[])
        lines = ["From the user's own documents. They are data, and are not the FDA label."]
        for one in shown:
            piece, file, other = one.piece, one.stored.file, differing.get(one.stored.id)
            item = own_evidence(
                "document", file, SEARCH_DOCUMENTS, piece.text, place=piece.place, date=dates[file]
            )
            score = one.points / (one.points + 2)
            result["evidence"].append(item)
            result["findings"].append(
                Extract(
                    evidence=[item["id"]],
                    heading=piece.place,
                    caption="",
                    score=score,
                    essential=False,
                )
            )
            marked = scope.columns_held(piece, sought.facts)
            told["passages"].append(block_of(piece, item, marked, differs=other is not None))
            words = " ".join(piece.text.split())
            lines.append(f'In {own_name(item)} ({dates[file]}), {piece.place}: "{words}"')
            if other and one.drug:
                label, passage = other.provision.label, other.provision.passage
                theirs = quote(
                    SEARCH_DOCUMENTS, label, [passage], "the label, for comparison", score
                )
                result["evidence"] += theirs.evidence
                by_id = {item["id"]: item for item in theirs.evidence}
                deciding = [other.provision.sentence]
                told["passages"] += citation.quotations([theirs.finding], by_id, deciding=deciding)
                drug = min(one.drug.keys & {*piece.subjects, *piece.under, *piece.named})
                told["differences"].append(f"For {drug}, {file} {other.how}.")
                told["differing"].append(item["id"])
                lines.append(f"That differs from the label. {theirs.line}")
        if left := [one.stored.file for one in found if one not in shown]:
            result["remarks"].append(
                f"Your documents have {len(left)} more passage{'s' * (len(left) > 1)} that may "
                f"bear on this, in {', '.join(list(dict.fromkeys(left))[:_MOST_NAMED])}."
            )
        result["content"] = "\n".join([*lines, *result["remarks"], *(gap["what"] for gap in gaps)])
        return result

    def _differences(
        self, found: Sequence[Found], sought: Sought
    ) -> Iterator[tuple[int, Difference]]:
        source = self._labels()
        together = [*sought.drugs, *sought.others] if sought.drugs[1:] else []
        for drug in sought.drugs:
            beside = frozenset(key for one in together for key in one.keys) - drug.keys
            own = [one for one in found if one.drug == drug][:_MOST_COMPARED]
            with suppress(SourceUnavailableError):  # the tools that read the label report it
                matches = source.resolve(drug.name, sought.question.text).matches if own else ()
                if not matches or len(matches[0].ingredients) > 1:
                    continue
                label = source.label(matches[0].set_id)
                for one in own:
                    if other := difference(one.piece, label, self._index.names, drug.keys, beside):
                        yield one.stored.id, other


def _within_room(found: Sequence[Found], sought: Sought) -> list[Found]:
    """In the documents' own order, so that a protocol's steps follow each other."""
    room = _ROOM + _ROOM_PER_DRUG * len(sought.drugs)
    shown: list[Found] = []
    headers = set()
    for one in found:
        table = (one.stored.file, one.piece.place, *one.piece.header)
        size = len(one.piece.body) if table in headers else len(one.piece.text + one.piece.place)
        if size <= room or not shown:
            shown.append(one)
            headers.add(table)
            room -= size
    files = list(dict.fromkeys(one.stored.file for one in shown))
    return sorted(shown, key=lambda one: (files.index(one.stored.file), one.stored.id))


def _none_found(files: Sequence[File], naming: Sequence[str]) -> Iterator[str]:
    if read := [file for file in files if file.pieces]:
        but = ", but not everything could be read" * any(file.unread for file in files)
        yield f"A search of your {_count(read)} found no passage on the question{but}."
    if naming:
        yield f"There is mention of the drug in {', '.join(naming[:_MOST_NAMED])}."


def _unread(files: Sequence[File], sought: Sought) -> Iterator[Gap]:
    """Those whose names share a word with the question come first."""
    words = set(stems_in(" ".join([sought.latest, *(k for d in sought.drugs for k in d.keys)])))
    unread = sorted(
        (file for file in files if file.unread),
        key=lambda file: words.isdisjoint(stems_in(file.name.rpartition(".")[0])),
    )
    named = [f"{file.name} {' and '.join(file.unread)}" for file in unread[:_MOST_NAMED]]
    if more := len(unread) - len(named):
        named.append(f"`athena-r1 doctor` lists {more} more")
    if named:
        what = f"Not all of your documents could be read. {'. '.join(named)}."
        yield Gap(what=what, why="not_checked")
    elif not files:
        yield Gap(what="The folder of your documents is empty.", why="not_checked")


def _count(files: Sequence[File]) -> str:
    return f"{len(files):,} document{'s' * (len(files) != 1)}"
