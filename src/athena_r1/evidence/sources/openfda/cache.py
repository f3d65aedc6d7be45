"""What openFDA has answered today: its labels in a store, and which search gave which."""

import hashlib
import json
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from athena_r1.core.blocking import give_way
from athena_r1.core.settings import Settings
from athena_r1.evidence.names import make_label
from athena_r1.evidence.sources.building import held_open
from athena_r1.evidence.sources.openfda.client import OpenFdaClient
from athena_r1.evidence.sources.readers.records import label_record
from athena_r1.evidence.store.database import FORMAT

_ENDPOINT = "/drug/label.json"
MOST_TERMS = 999  # of a count; openFDA refuses its documented limit, 1000, to those with no key


class Page(NamedTuple):
    set_ids: list[str]
    more: bool  # further labels match


def today() -> int:
    return int(time.time() // 86400)


class DayCache:
    """Each question is put to openFDA once, however many threads ask. No failure is kept."""

    def __init__(self, settings: Settings, client: OpenFdaClient, suffix: str = "") -> None:
        self.day = today()
        self._client = client
        self._lock = threading.Lock()
        self._asking: dict[str, Future[Any]] = {}
        folder = settings.home / "labels/live"
        _discard_before(self.day - 1, folder)  # another process may be ending yesterday's call
        service = hashlib.sha256(settings.openfda_url.encode()).hexdigest()[:16]
        path = folder / f"{self.day}/{service}-{FORMAT}{suffix}.sqlite"
        self.store = held_open(path, settings.home, searchable=False)  # openFDA does the searching

    def page(self, search: str, limit: int, skip: int = 0) -> Page:
        """Put the matching labels into the store, the newest first."""
        params = _page_request(search, limit, skip)
        return Page(*self._once(params, lambda reply: self._stored(reply, skip)))

    def counts(self, search: str, field: str) -> dict[str, int]:
        """How many matching labels have each value of a field, the commonest first."""
        return dict(self._once(_count_request(search, field), self._counted))

    def answers_now(self, search: str, field: str) -> bool:
        """Whether a count and a page of one label both find something, whatever is cached."""
        counts = self._counted(self._client.get(_ENDPOINT, _count_request(search, field)))
        page = self._stored(self._client.get(_ENDPOINT, _page_request(search, 1, 0)), 0)
        return bool(counts and page.set_ids)

    def keep_products(self, search: str, limit: int, page: Page) -> None:
        self.store.set_meta(_key(["products", search, limit]), json.dumps(page))

    def kept_products(self, search: str, limit: int) -> Page | None:
        """What a search would give, where a wider one has already shown that."""
        kept = self.store.get_meta(_key(["products", search, limit]))
        return Page(*json.loads(kept)) if kept else None

    def _stored(self, reply: Any, skip: int) -> Page:
        if reply is None:
            return Page([], more=False)
        try:
            records = [record for raw in reply["results"] if (record := label_record(raw))]
            more = skip + len(reply["results"]) < reply["meta"]["results"]["total"]
        except (LookupError, TypeError) as error:
            raise self._client.malformed() from error
        if not records:  # openFDA says "no match" with a 404, never with an empty list
            raise self._client.malformed()
        self.store.add(list(map(make_label, records)))  # read first: adding shuts out other writers
        return Page([record["set_id"] for record in records], more)

    def _counted(self, reply: Any) -> dict[str, int]:
        if reply is None:
            return {}
        try:
            counts = {str(row["term"]): int(row["count"]) for row in reply["results"]}
        except (LookupError, TypeError, ValueError) as error:
            raise self._client.malformed() from error
        if not counts:
            raise self._client.malformed()
        return counts

    def _once(self, params: dict[str, str | int], digest: Callable[[Any], object]) -> Any:
        key = _key(params)
        mine: Future[Any] = Future()
        with self._lock:
            answer = self._asking.setdefault(key, mine)
        if answer is not mine:
            give_way()
            return answer.result()
        try:
            if (kept := self.store.get_meta(key)) is None:
                kept = json.dumps(digest(self._client.get(_ENDPOINT, params)))
                self.store.set_meta(key, kept)
            mine.set_result(json.loads(kept))
        except BaseException as error:
            mine.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._asking[key]
        return mine.result()


def _page_request(search: str, limit: int, skip: int) -> dict[str, str | int]:
    return {"search": search, "sort": "effective_time:desc", "limit": limit, "skip": skip}


def _count_request(search: str, field: str) -> dict[str, str | int]:
    return {"search": search, "count": f"{field}.exact", "limit": MOST_TERMS}


def _key(question: object) -> str:
    return hashlib.sha256(json.dumps(question).encode()).hexdigest()


def _discard_before(day: int, folder: Path) -> None:
    for old in folder.glob("[0-9]*"):
        if old.name.isdigit() and int(old.name) < day:
            shutil.rmtree(old, ignore_errors=True)
