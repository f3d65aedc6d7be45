"""Labels from openFDA itself, under the same rules for names as a local store.

If labels were left unread and none of those read fits, the name is unavailable, not missing.
"""

import re
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from athena_r1.core.errors import LabelMissingError, SourceUnavailableError
from athena_r1.core.settings import Settings
from athena_r1.evidence.label import Label
from athena_r1.evidence.names import Lexicon, Terms, search_terms
from athena_r1.evidence.source import FieldQuery, Mention, Resolution, SearchPage
from athena_r1.evidence.sources.openfda.cache import DayCache, Page, today
from athena_r1.evidence.sources.openfda.candidates import Fetched, Lookup
from athena_r1.evidence.sources.openfda.client import OpenFdaClient
from athena_r1.evidence.sources.openfda.kinds import GENERIC
from athena_r1.evidence.sources.openfda.syntax import any_phrase, either, every
from athena_r1.evidence.sources.openfda.together import MOST_TOGETHER, clause_of, share_of

SEARCH_PAGE = 100
MOST_SEARCH_PAGES = 5

_SET_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Labels that a search of text brought are kept apart, so that they never change what a name means.
_SEARCHED = "-searched"
_LISTED = 4  # products named in a remark
_SYNC = "`athena-r1 labels sync` makes a local store without this limit"


class LiveLabels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lexicon = Lexicon(settings.home)
        self._client = OpenFdaClient(settings)
        weakref.finalize(self, self._client.close)
        self._lock = threading.Lock()
        self._caches: dict[str, DayCache] = {}

    def resolve(self, name: str, context: str = "") -> Resolution:
        cache = self._today()
        known = cache.store.resolve(name, context, self.scope())
        if known.matches and cache.store.get_meta(_whole(known.matches[0].ingredients)):
            return known
        if _SET_ID.fullmatch(name):
            cache.page(any_phrase(["set_id"], [name]), 1)
            return cache.store.resolve(name, context, self.scope())
        terms = search_terms(name, self._lexicon)
        named = {
            m.text.lower(): search_terms(m.text, self._lexicon) for m in self.mentions(context)
        }
        fetched = Lookup(cache, terms, _wording(name, terms, named), _company(terms, named)).fetch()
        if fetched.whole_drug and not cache.store.get_meta(_whole(terms.ingredients)):
            cache.store.set_meta(_whole(terms.ingredients), "yes")
        resolution = cache.store.resolve(name, context, self.scope())
        if not resolution.matches and not resolution.suggestions:
            return self._miss(resolution, terms, fetched)
        return _among_some(resolution) if fetched.more else resolution

    def mentions(self, text: str) -> list[Mention]:
        """A real drug that is not in the cache may still have a label."""
        return [
            replace(mention, kind="product") if mention.kind == "absent" else mention
            for mention in self._today().store.mentions(text)
        ]

    def label(self, set_id: str) -> Label:
        cache = self._today()
        if set_id not in cache.store:
            if set_id in (searched := self._today(_SEARCHED).store):
                return searched.label(set_id)
            cache.page(any_phrase(["set_id"], [set_id]), 1)
        if set_id not in cache.store:
            raise LabelMissingError(f"openFDA no longer has the label {set_id}.")
        return cache.store.label(set_id)

    def search(self, queries: Sequence[FieldQuery], limit: int, skip: int = 0) -> SearchPage:
        clauses = list(map(clause_of, queries))
        if not clauses or not all(clauses):
            return SearchPage((), more=False)
        cache = self._today(_SEARCHED)
        if not skip and (kept := cache.kept_products(every(*clauses), limit)):
            return SearchPage(tuple(map(cache.store.label, kept.set_ids)), kept.more)
        products: dict[str, Label] = {}
        for number in range(MOST_SEARCH_PAGES):
            page = cache.page(every(*clauses), SEARCH_PAGE, number * SEARCH_PAGE)
            for label in map(cache.store.label, page.set_ids):
                products.setdefault(label.name.lower(), label)
            if not page.more or len(products) >= skip + limit:
                break
        labels = tuple(products.values())[skip : skip + limit]
        if page.more and limit and not labels:
            raise SourceUnavailableError(
                f"A live search reads the newest {MOST_SEARCH_PAGES * SEARCH_PAGE} labels that "
                f"match, and more do. Narrow the search; {_SYNC}."
            )
        return SearchPage(labels, more=page.more or len(products) > skip + limit)

    def expect(
        self,
        queries: Sequence[FieldQuery],
        limit: int,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        cache = self._today(_SEARCHED)
        searches = {clause_of(query): query for query in queries}
        waiting = sorted(one for one in searches if one and not cache.kept_products(one, limit))
        with suppress(SourceUnavailableError):  # each search will then report its own failure
            for first in range(0, len(waiting), MOST_TOGETHER):
                group = {one: searches[one] for one in waiting[first : first + MOST_TOGETHER]}
                _search_together(cache, group, limit, is_wanted)

    def scope(self) -> str:
        return "openFDA's labels (live)"

    def check(self) -> None:
        """Make both kinds of request that a look-up makes."""
        if not self._today(_SEARCHED).answers_now(f"_exists_:{GENERIC}", GENERIC):
            raise SourceUnavailableError(
                "The server answers, but has no drug's label. Check ATHENA_OPENFDA_URL."
            )

    def _today(self, suffix: str = "") -> DayCache:
        with self._lock:
            if suffix not in self._caches or self._caches[suffix].day != today():
                self._caches[suffix] = DayCache(self._settings, self._client, suffix)
            return self._caches[suffix]

    def _miss(self, resolution: Resolution, terms: Terms, fetched: Fetched) -> Resolution:
        """Put right what the store, which knows only the cache, says of a miss."""
        name = " ".join(resolution.query.split())
        missing = f'No label for "{name}" is among {self.scope()}.'
        if fetched.more:
            raise SourceUnavailableError(
                f'openFDA has more labels that could be "{name}" than one look-up reads, and none '
                f"of those read is that product. Give its brand name or NDC; {_SYNC}."
            )
        if terms.spellings:
            remark = f"{missing} It may be a misspelling of {' or '.join(terms.spellings)}."
            return replace(resolution, remark=remark)
        if fetched.other_products:
            others = "; ".join(fetched.other_products[:_LISTED]).lower()
            remark = f"{missing} It occurs only in combinations, which were not read: {others}."
            return replace(resolution, remark=remark)
        return resolution


def _among_some(resolution: Resolution) -> Resolution:
    remark = (
        f'openFDA has too many labels for "{" ".join(resolution.query.split())}" to read them '
        "all, so another product may fit better."
    )
    return replace(resolution, remark=f"{resolution.remark} {remark}".strip())


def _wording(name: str, terms: Terms, named: Mapping[str, Terms]) -> str:
    """The name, with the way in which the question names the same drug if it has one way."""
    said = [text for text, its_terms in named.items() if its_terms == terms]
    return f"{name} {said[0]}" if len(said) == 1 else name


def _company(terms: Terms, named: Mapping[str, Terms]) -> list[tuple[str, ...]]:
    """The question's generic names, in groups that are the same whichever of them asks."""
    drugs = sorted({one.ingredients for one in named.values() if one.ingredients and not one.brand})
    if terms.ingredients not in drugs:
        return []
    first = drugs.index(terms.ingredients) // MOST_TOGETHER * MOST_TOGETHER
    return drugs[first : first + MOST_TOGETHER]


def _search_together(
    cache: DayCache, searches: dict[str, FieldQuery], limit: int, is_wanted: Callable[[], bool]
) -> None:
    """A common term fills a page and is settled by it. The rarer ones then share the next."""
    while len(searches) > 1 and is_wanted():
        page = cache.page(either(*searches), SEARCH_PAGE)
        shared = SearchPage(tuple(map(cache.store.label, page.set_ids)), page.more)
        shares = {search: share_of(query, shared, limit) for search, query in searches.items()}
        if not any(shares.values()):
            return
        for search, share in shares.items():
            if share:
                set_ids = [label.set_id for label in share.labels]
                cache.keep_products(search, limit, Page(set_ids, share.more))
                del searches[search]


def _whole(ingredients: Sequence[str]) -> str:
    return f"whole drug: {'+'.join(sorted(ingredients))}"
