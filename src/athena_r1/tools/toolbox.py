"""Guarded execution: every call is checked, sent to whatever answers it, and never misreported."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from cachetools import TTLCache

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.records import ToolResult
from athena_r1.core.settings import Settings
from athena_r1.evidence.source import LabelSource
from athena_r1.tools.arguments import BadArgumentsError, bad_arguments, checked_arguments
from athena_r1.tools.calculators import CALCULATORS, run_calculator
from athena_r1.tools.catalogue import Catalogue, offered_catalogue
from athena_r1.tools.context import CallContext
from athena_r1.tools.documents import DOCUMENTS_TOOL, Documents
from athena_r1.tools.labels import run_label_tool
from athena_r1.tools.labels.extra import EXTRA_TOOLS
from athena_r1.tools.paper import HPO_TOOLS, JOINT_DISEASES
from athena_r1.tools.phenotypes import phenotype_tools
from athena_r1.tools.search.sentences import SentenceEncoder
from athena_r1.tools.specs import with_reading_on
from athena_r1.tools.tool import Tool
from athena_r1.tools.universe.results import unavailable
from athena_r1.tools.universe.runner import UniverseRunner

CACHE_SECONDS = 3600
CACHE_BYTES = 32 * 2**20

_OPEN_TARGETS_PROBE = "OpenTargets_search_category_counts_by_query_string"


class Toolbox:
    """Safe to share between threads. `labels` is called only when a label tool runs."""

    def __init__(
        self,
        settings: Settings,
        labels: Callable[[], LabelSource],
        catalogue: Catalogue | None = None,
    ) -> None:
        self._settings = settings
        self._labels = labels
        self._as_published = settings.labels == "tooluniverse"
        self.catalogue = offered_catalogue(settings) if catalogue is None else catalogue
        self._encoder = SentenceEncoder(settings)
        self._phenotype_tools = phenotype_tools(settings.home)
        self._universe = UniverseRunner(settings, filter(self._runs_outside, self.catalogue))
        self._cache: TTLCache[bytes, str] = TTLCache(CACHE_BYTES, CACHE_SECONDS, getsizeof=len)
        self._cache_lock = threading.Lock()
        self.documents = Documents(settings, labels) if settings.documents else None

    def run(self, name: str, arguments: object, context: CallContext) -> ToolResult:
        """A caller's mistake and a source's failure are results. InputError and bugs are raised."""
        tool = self.catalogue.get(name)
        if tool is None:
            return bad_arguments(self._no_such_tool(name))
        return self.run_tool(tool, arguments, context)

    def run_tool(self, tool: Tool, arguments: object, context: CallContext) -> ToolResult:
        """As `run`, for a tool that need not be in the catalogue, such as one under review."""
        if self._runs_outside(tool):
            tool = replace(tool, spec=with_reading_on(tool.spec))
        is_cached = self._settings.cache_tool and tool is not DOCUMENTS_TOOL  # files change
        run = self._run_cached if is_cached else self._run
        try:
            return run(tool, checked_arguments(tool, arguments), context)
        except BadArgumentsError as error:
            return bad_arguments(str(error))

    def checks(self) -> dict[str, Callable[[], str]]:
        """Whether ToolUniverse runs, and through it, whether Open Targets answers.

        Each says what it found, or raises SourceUnavailableError.
        """
        if not any(map(self._runs_outside, self.catalogue)):
            return {}
        checks: dict[str, Callable[[], str]] = {"ToolUniverse": self._universe.check}
        if probe := self.catalogue.get(_OPEN_TARGETS_PROBE):
            checks["Open Targets"] = lambda: self._check_open_targets(probe)
        return checks

    def close(self) -> None:
        self._universe.close()

    def _check_open_targets(self, probe: Tool) -> str:
        result = self._run(probe, {"queryString": "asthma"}, CallContext())
        if result["status"] not in {"ok", "not_found"}:
            raise SourceUnavailableError(result["content"])
        return "It answers."

    def _runs_outside(self, tool: Tool) -> bool:
        if tool.category is None:
            return tool.definition is not None and not tool.reads_labels
        # Ours rank partial matches, where ToolUniverse's gives only diseases with every sign.
        if tool.source == "openfda" or tool.name == JOINT_DISEASES:
            return self._as_published
        if tool.name in HPO_TOOLS:
            return self._as_published or self._settings.tool_server is not None
        return True

    def _run(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> ToolResult:
        try:
            if self._runs_outside(tool):
                return self._universe.run(tool, arguments, context)
            if tool.reads_labels:
                return self._read_labels(tool, arguments, context)
            if tool is DOCUMENTS_TOOL and self.documents:
                return self.documents.search(arguments, context)
            if tool.name in CALCULATORS:
                return run_calculator(tool.name, arguments)
            if tool.name in HPO_TOOLS:
                return self._phenotype_tools[tool.name](arguments, context)
        except SourceUnavailableError as error:
            return unavailable(tool, arguments, str(error))
        return unavailable(tool, arguments, "The tool was retired from ToolUniverse.")

    def _read_labels(
        self, tool: Tool, arguments: dict[str, Any], context: CallContext
    ) -> ToolResult:
        source = self._labels()
        if tool.name in EXTRA_TOOLS:
            _, run_extra_tool = EXTRA_TOOLS[tool.name]
            result = run_extra_tool(arguments, source, replace(context, encoder=self._encoder.load))
        else:
            result = run_label_tool(tool, arguments, source, context)
        return {**result, "remarks": [*result["remarks"], f"Searched among {source.scope()}."]}

    def _run_cached(
        self, tool: Tool, arguments: dict[str, Any], context: CallContext
    ) -> ToolResult:
        question = context.question if tool.reads_labels else ""
        call = [tool.name, tool.definition, arguments, question, context.budget]
        key = hashlib.sha256(json.dumps(call, sort_keys=True).encode()).digest()
        with self._cache_lock:
            kept = self._cache.get(key)
        if kept:
            return cast(ToolResult, json.loads(kept))
        result = self._run(tool, arguments, context)
        stored = json.dumps(result)
        whole = result["status"] == "ok" and all(g["why"] != "unavailable" for g in result["gaps"])
        if whole and len(stored) <= CACHE_BYTES:
            with self._cache_lock:
                self._cache[key] = stored
        return result

    def _no_such_tool(self, name: str) -> str:
        name = name[:120]
        near = self.catalogue.near(name)[:3]
        mend = f"Did you mean {' or '.join(near)}?" if near else "Find one with Tool_RAG."
        return f"There is no tool named {name!r}. {mend}"
