"""The models among which a run may choose. Whoever runs the graph lists them, never a client."""

from typing import Any, Literal

from pydantic import Field, create_model

from athena_r1.core.given_model import GivenModel
from athena_r1.core.options import RunOptions
from athena_r1.core.settings import Backend, Settings
from athena_r1.evidence.source import LabelSource
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.catalogue import Catalogue
from athena_r1.tools.search import ToolSearch
from athena_r1.tools.toolbox import Toolbox


class ModelChoice:
    def __init__(self, bench: Workbench) -> None:
        self.default = bench
        others = _other_models(bench.settings)
        self._others = {name: _UnderAnotherModel(bench, one) for name, one in others.items()}
        first = _name_of(bench.settings)
        names: Any = Literal[(first, *others)]
        self.options: type[RunOptions] = create_model(
            "RunOptions",
            __base__=RunOptions,
            model=(names, Field(first, description='"quotes" answers without a model.')),
        )

    def workbench(self, options: RunOptions | None) -> Workbench:
        return self._others.get(getattr(options, "model", ""), self.default)


def _name_of(settings: Settings) -> str:
    if settings.backend is Backend.QUOTES:
        return Backend.QUOTES.value
    given = settings.chat_model if settings.backend is Backend.CHAT else None
    name = given.name if isinstance(given, GivenModel) else given
    return name or settings.model or settings.backend.value


def _other_models(settings: Settings) -> dict[str, Settings]:
    if settings.backend is Backend.QUOTES:
        return {}
    field = "chat_model" if settings.backend is Backend.CHAT and settings.chat_model else "model"
    changes: dict[str, dict[str, Any]] = {name: {field: name} for name in settings.other_models}
    changes[Backend.QUOTES.value] = {"backend": Backend.QUOTES, "nested_backend": None}
    changes.pop(_name_of(settings), None)
    return {name: settings.model_copy(update=change) for name, change in changes.items()}


class _UnderAnotherModel(Workbench):
    """Labels and tools are opened once."""

    def __init__(self, owner: Workbench, settings: Settings) -> None:
        super().__init__(settings)
        self._owner = owner

    def labels(self) -> LabelSource:
        return self._owner.labels()

    def toolbox(self) -> Toolbox:
        return self._owner.toolbox()

    async def catalogue(self) -> Catalogue:
        return await self._owner.catalogue()

    def search(self) -> ToolSearch:
        return self._owner.search()
