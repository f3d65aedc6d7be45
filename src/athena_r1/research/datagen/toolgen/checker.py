"""Whether a spec fits its API, and whether the tool answers when it is really called."""

from collections.abc import Callable, Sequence

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.records import ToolResult
from athena_r1.core.settings import Settings
from athena_r1.evidence.source import LabelSource
from athena_r1.research.datagen.toolgen.probes import Arguments, Probes
from athena_r1.research.stage import RejectedError
from athena_r1.tools.approved.apis import Api
from athena_r1.tools.approved.spec import DRUG_NAME, Spec, require_unused
from athena_r1.tools.catalogue import Catalogue, load_catalogue
from athena_r1.tools.context import CallContext
from athena_r1.tools.toolbox import Toolbox
from athena_r1.tools.universe.configs import published_names
from athena_r1.tools.universe.trouble import was_malformed

_DETAIL_LENGTH = 400


class Checker:
    """Safe to share between threads. An outage raises SourceUnavailableError, and is no verdict."""

    def __init__(self, settings: Settings, labels: Callable[[], LabelSource]) -> None:
        self._budget = settings.result_budget
        self._built_in = load_catalogue(Settings().tool_categories)
        self._taken = self._built_in.names() | published_names()
        # With no catalogue, an approved tool that is broken cannot stop its own repair.
        self._toolbox = Toolbox(settings, labels, Catalogue([]))
        self.probes = Probes(labels, self._read)

    def validate(self, spec: Spec, api: Api) -> None:
        require_unused(spec.name, self._taken)
        api.check(spec)

    def try_calls(self, spec: Spec, calls: Sequence[Arguments], kind: str) -> list[ToolResult]:
        """A record with nothing of this kind is an answer too, but one call must bring data."""
        try:
            results = [self._call(spec, arguments, self._budget) for arguments in calls]
        except SourceUnavailableError as error:
            if was_malformed(str(error)):
                raise RejectedError("the service rejects its query", str(error)) from None
            raise
        for result in results:
            if result["status"] not in {"ok", "silent"}:
                raise RejectedError(f"a {kind} failed", result["content"][:_DETAIL_LENGTH])
        if not any(result["evidence"] for result in results if result["status"] == "ok"):
            raise RejectedError(f"no {kind} returned data", results[0]["content"][:_DETAIL_LENGTH])
        return results

    def overlapping(self, spec: Spec) -> list[str]:
        """The built-in label tools that already read, or search, all of its fields."""
        if spec.fields is None:
            return []
        wanted, reads = set(spec.fields.topic_fields), spec.fields.reads
        return [
            tool.name
            for tool in self._built_in
            for argument, searched in list(tool.searched_fields.items())[:1]
            if (argument == DRUG_NAME) == reads
            and wanted <= set(tool.returned_fields if reads else searched)
        ]

    def close(self) -> None:
        self._toolbox.close()

    def _read(self, spec: Spec, arguments: Arguments) -> str:
        result = self._call(spec, arguments, budget=0)
        return result["content"] if result["status"] in {"ok", "silent"} else ""

    def _call(self, spec: Spec, arguments: Arguments, budget: int) -> ToolResult:
        result = self._toolbox.run_tool(spec.as_tool(), arguments, CallContext(budget=budget))
        if outages := [gap["what"] for gap in result["gaps"] if gap["why"] == "unavailable"]:
            raise SourceUnavailableError(outages[0])
        return result
