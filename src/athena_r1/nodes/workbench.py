"""The models, tools and labels that nodes work with, each opened on first use."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from athena_r1.core.blocking import off_loop
from athena_r1.core.settings import Backend, Settings
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.sources import open_labels
from athena_r1.models.backends import reasoner_of
from athena_r1.models.judge import Judge
from athena_r1.models.reasoner import Reasoner
from athena_r1.models.traits import TRAITS
from athena_r1.tools.catalogue import Catalogue
from athena_r1.tools.search import ToolSearch
from athena_r1.tools.toolbox import Toolbox

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Workbench:
    """Opening a part can block, so nodes reach for them through `off_loop`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._parts: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def labels(self) -> LabelSource:
        return self._once("labels", lambda: open_labels(self.settings))

    def toolbox(self) -> Toolbox:
        return self._once("toolbox", lambda: Toolbox(self.settings, self.labels))

    async def catalogue(self) -> Catalogue:
        return (await self._opened("toolbox", self.toolbox)).catalogue

    def search(self) -> ToolSearch:
        return self._once("search", lambda: ToolSearch(self.toolbox().catalogue, self.settings))

    def backend_at(self, level: int) -> Backend:
        return (self.settings.nested_backend if level else None) or self.settings.backend

    async def reasoner(self, backend: Backend) -> Reasoner:
        build = partial(
            reasoner_of, backend, self.settings, lambda text: self.labels().mentions(text)
        )
        return await self._opened(backend, lambda: self._once(backend, build))

    @property
    def judge(self) -> Judge:
        return self._once("judge", Judge)

    async def judging_reasoner(self) -> Reasoner | None:
        backend = self.settings.backend
        can_judge = TRAITS[backend].judges and not self.settings.absent_model
        return await self.reasoner(backend) if can_judge else None

    def thinking_with(self, reasoner: Reasoner) -> "Workbench":
        """These labels and tools under another reasoner, which makes every round itself.

        Its caller closes it.
        """
        return _Borrowed(self, reasoner)

    async def open(self) -> None:
        await off_loop(self.labels)
        await off_loop(self.search)
        await self.reasoner(self.backend_at(0))
        await self.reasoner(self.backend_at(1))

    def in_background(self, work: Callable[[threading.Event], None]) -> None:
        """For work that nothing waits for. Its event is set when the tools are closed."""
        closed = self._once("closing", threading.Event)

        def quietly() -> None:
            try:
                work(closed)
            except Exception:  # noqa: BLE001 (it would reach the host program as a traceback)
                _log.debug("Work in the background failed.", exc_info=True)

        threading.Thread(target=quietly, daemon=True).start()

    def close_tools(self) -> None:
        if closing := self._parts.pop("closing", None):
            closing.set()
        if "toolbox" in self._parts:
            self.toolbox().close()

    async def aclose(self) -> None:
        for backend in Backend:
            if backend in self._parts:
                await self._parts.pop(backend).aclose()
        self.close_tools()

    async def _opened(self, name: str, opening: Callable[[], T]) -> T:
        """A part that is open already needs no thread."""
        return cast(T, self._parts[name]) if name in self._parts else await off_loop(opening)

    def _once(self, name: str, build: Callable[[], T]) -> T:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._parts:
                self._parts[name] = build()
            return cast(T, self._parts[name])


class _Borrowed(Workbench):
    def __init__(self, owner: Workbench, reasoner: Reasoner) -> None:
        self.settings = owner.settings.model_copy(update={"read_first": False})
        self._parts, self._locks = owner._parts, owner._locks
        self._reasoner = reasoner

    async def reasoner(self, backend: Backend) -> Reasoner:
        return self._reasoner

    async def judging_reasoner(self) -> None:
        return None
