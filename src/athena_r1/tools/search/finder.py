"""Rank the catalogue for a need: by its words, by its meaning, and by what it starts from."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Literal

from cachetools import LRUCache

from athena_r1.core.errors import InputError, ModelError
from athena_r1.core.settings import Settings
from athena_r1.core.trace import CONTROL_TOOLS
from athena_r1.tools.search.hub import folder_at_hand, model_folder
from athena_r1.tools.search.lexical import WordIndex
from athena_r1.tools.search.need import Need, read_need
from athena_r1.tools.search.vocabulary import Document, documents
from athena_r1.tools.tool import Tool

if TYPE_CHECKING:
    from athena_r1.tools.search.dense import VectorIndex

Method = Literal["hybrid", "lexical", "dense"]

MAX_QUERY_CHARACTERS = 2000
_DEFAULT_MODEL = Settings.model_fields["rag_model"].default
_PUBLISHED_FAMILY = "toolrag-t1"
# This reaches clinical answers, so the cause, with its paths and exceptions, stays out of it.
_FELL_BACK = "Tool search is lexical: it matches words, not meaning. `athena-r1 doctor` says why."

_log = logging.getLogger(__name__)

# Weights, on the scale of a cosine.
_WORDS = 0.35
_WORDS_ALONE = 0.6
_HALF_MATCH = 6.0  # the BM25 score that earns half of those
_START = 0.14
_RARE = 0.04
_UNKNOWN_START = 0.3


@dataclass(frozen=True)
class Found:
    tools: list[Tool]
    method: Method
    remark: str = ""  # for the reader, where retrieval is not as configured


@dataclass(frozen=True)
class _Ranker:
    method: Method
    scores: Callable[[str], list[float]]  # one a tool; 0 for a tool that is no match at all
    fault: str = ""  # why search fell back to words


class ToolSearch:
    """Safe to share between threads. The model loads at the first search."""

    def __init__(self, catalogue: Iterable[Tool], settings: Settings) -> None:
        self._tools = [tool for tool in catalogue if tool.name not in CONTROL_TOOLS]
        self._by_name = {
            name.lower(): tool for tool in self._tools for name in (*tool.aliases, tool.name)
        }
        self._model = settings.rag_model
        self._cache = settings.home / "tool-search"
        self._ranker: _Ranker | None = None
        self._scores: LRUCache[str, list[float]] = LRUCache(256)
        self._lock = Lock()

    def find(self, query: str, limit: int) -> Found:
        """The best tools first; a tool that the query names leads."""
        query = tidy_query(query)
        if not query:
            raise InputError("Say what the tool is needed for: the description is empty.")
        if limit < 1:
            raise InputError(f"The number of tools to find must be at least 1, not {limit}.")
        # Scoring needs the interpreter anyway, and in turn no two threads compile the same cues.
        with self._lock:
            if not self._ranker:
                self._ranker = self._load()
                if self._ranker.fault:
                    _log.warning("Tool search is lexical. %s", self._ranker.fault)
            ranker = self._ranker
            if query not in self._scores:
                self._scores[query] = ranker.scores(query)
            scores = self._scores[query]
        words = [*re.findall(r"[\w.-]*\w", query.lower()), *re.findall(r"\w+", query.lower())]
        named = [self._by_name[w] for w in words if w in self._by_name]
        scored = zip(scores, self._tools, strict=True)
        ranked = [tool for score, tool in sorted(scored, key=lambda pair: -pair[0]) if score]
        unique = {tool.name: tool for tool in named + ranked}
        return Found(
            list(unique.values())[:limit], ranker.method, _FELL_BACK if ranker.fault else ""
        )

    def check(self) -> str:
        """Says how tools are searched. Raises ModelError unless that is as configured."""
        ranker = self._load()
        if ranker.fault:
            raise ModelError(f"It matches words, not meaning. {ranker.fault}")
        ranker.scores("the dose of a drug")
        if ranker.method == "lexical":
            return "lexical search, as was asked for."
        return f"{ranker.method} search with {self._model}."

    def needs_download(self) -> bool:
        return self._model != "lexical" and not folder_at_hand(self._model, self._cache)

    def _load(self) -> _Ranker:
        described = documents(self._tools)
        if self._model == "lexical" or not self._tools:
            return _Ranker("lexical", _Blend(described, None).scores)
        if is_published_model(self._model):
            specs = [[json.dumps(tool.spec)] for tool in self._tools]
            return _Ranker("dense", self._vectors(specs, published=True).scores)
        try:
            vectors = self._vectors([document.texts for document in described], published=False)
        except ModelError as error:
            if self._model != _DEFAULT_MODEL:
                raise
            return _Ranker("lexical", _Blend(described, None).scores, str(error))
        return _Ranker("hybrid", _Blend(described, vectors).scores)

    def _vectors(self, texts: Sequence[Sequence[str]], *, published: bool) -> "VectorIndex":
        folder = model_folder(self._model, self._cache, optional=self._model == _DEFAULT_MODEL)
        from athena_r1.tools.search.dense import VectorIndex

        own = sum(bool(tool.own) for tool in self._tools)  # they stand last
        return VectorIndex(texts, folder, self._cache, published=published, passing=own)


def tidy_query(query: str) -> str:
    return " ".join(query.encode(errors="replace").decode().split())[:MAX_QUERY_CHARACTERS]


def is_published_model(model: str) -> bool:
    return _PUBLISHED_FAMILY in model.lower()


class _Blend:
    def __init__(self, described: list[Document], vectors: "VectorIndex | None") -> None:
        self._documents = described
        self._words = WordIndex([(*document.texts, document.title) for document in described])
        self._vectors = vectors

    def scores(self, query: str) -> list[float]:
        need = read_need(query)
        words = [score / (score + _HALF_MATCH) for score in self._words.scores(need.text)]
        if self._vectors is None:
            matches = [_WORDS_ALONE * score for score in words]
        else:
            cosines = self._vectors.scores(need.text)
            matches = [c + _WORDS * w for c, w in zip(cosines, words, strict=True)]
        return [
            match + _fit(document, need) if match else 0
            for match, document in zip(matches, self._documents, strict=True)
        ]


def _fit(document: Document, need: Need) -> float:
    if document.topic is None:
        return _START * _UNKNOWN_START
    if document.topic.start is None:  # the user's own tool, which is there to be used
        return _START * max(need.starts.values())
    return _START * need.starts[document.topic.start] - _RARE * document.topic.rare
