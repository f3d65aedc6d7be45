"""The raters' pages: forms that need no script. No system's name or case's id reaches them."""

import logging
from functools import lru_cache
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from athena_r1.core.errors import StorageError
from athena_r1.research.rating import form
from athena_r1.research.rating.answers import folded
from athena_r1.research.rating.assignment import Pairing, pairings
from athena_r1.research.rating.formatting import as_html
from athena_r1.research.rating.rubric import CRITERIA
from athena_r1.research.rating.study import Study

log = logging.getLogger(__name__)

_MAX_NAME = 60
_MAX_FIELDS = 100
_CHANGED = "Nothing was saved: this case has changed since you opened it. Please rate it afresh."
_INCOMPLETE = "Not saved yet. Please look again at:"
_NOT_STORED = "Not saved: the server could not store it. Tell the organiser, then save again."


def create_app(study: Study) -> Starlette:
    """It must stand behind a guard, which sets `user`. A user with a `name` rates under it."""
    pages = _Pages(study)
    return Starlette(
        routes=[
            Route("/", pages.overview),
            Route("/style.css", lambda request: _file("style.css", "text/css")),
            Route("/case.js", lambda request: _file("case.js", "text/javascript")),
            Route("/case/{number}", pages.case),
            Route("/case/{number}", pages.save, methods=["POST"]),
        ],
        exception_handlers={HTTPException: pages.refusal},
    )


class _Pages:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._pairings = lru_cache(maxsize=256)(self._paired)
        self._templates = Environment(
            loader=PackageLoader(__package__, "page"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters["markdown"] = as_html

    def overview(self, request: Request) -> Response:
        if not (request.user.name or request.query_params.get("rater")):
            return self._page("start", max_name=_MAX_NAME)
        rater = _rater(request)
        questions = [self._study.cases[p.case].question for p in self._pairings(rater)]
        saved = self._just_saved(request, rater)
        return self._page(
            "overview", rater, questions=questions, unrated=self._unrated(rater), saved=saved
        )

    def case(self, request: Request) -> Response:
        rater, number, pairing = self._asked_for(request)
        rating = self._study.rating(rater, pairing.case)
        fields = form.fields_of(rating) if rating else {}
        return self._form(rater, number, fields, saved=self._just_saved(request, rater))

    async def save(self, request: Request) -> Response:
        try:
            body = (await request.body()).decode()
            fields = dict(parse_qsl(body, max_num_fields=_MAX_FIELDS))
        except ValueError:
            raise HTTPException(400, "That is not this page's form.") from None
        return await run_in_threadpool(self._saved, request, fields)

    def refusal(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return self._page("refusal", status=error.status_code, message=error.detail)

    def _saved(self, request: Request, fields: form.Fields) -> Response:
        rater, number, pairing = self._asked_for(request)
        if fields.get("shown") != form.fingerprint(self._study.cases[pairing.case], pairing):
            return self._form(rater, number, {}, status=409, alert=_CHANGED)
        if form.faults_in(fields) or form.unconfirmed_in(fields):
            return self._form(rater, number, fields, status=422, alert=_INCOMPLETE)
        try:
            self._study.save(form.rating_from(fields, rater, pairing))
        except StorageError as error:
            log.error("%s", error)
            return self._form(rater, number, fields, status=503, alert=_NOT_STORED)
        later = [n for n in self._unrated(rater) if n > number]
        path = f"/case/{later[0]}" if later else "/"
        return RedirectResponse(f"{path}?{urlencode({'rater': rater, 'saved': number})}", 303)

    def _just_saved(self, request: Request, rater: str) -> int | None:
        """The case that the address says was saved, if it was."""
        for number, pairing in enumerate(self._pairings(rater), 1):
            if str(number) == request.query_params.get("saved"):
                return number if self._study.rating(rater, pairing.case) else None
        return None

    def _form(
        self,
        rater: str,
        number: int,
        fields: form.Fields,
        *,
        status: int = 200,
        alert: str = "",
        saved: int | None = None,
    ) -> Response:
        pairing = self._pairings(rater)[number - 1]
        case = self._study.cases[pairing.case]
        shown, is_refused = form.fingerprint(case, pairing), bool(alert and fields)
        return self._page(
            "case",
            rater,
            status=status,
            number=number,
            unrated=self._unrated(rater),
            question=case.question,
            sides=form.sides(case, pairing),
            is_markdown=case.is_markdown,
            shown=shown,
            version=form.version_of(shown, self._study.rating(rater, pairing.case)),
            fields=fields,
            alert=alert,
            saved=saved,
            is_refused=is_refused,
            faults=form.faults_in(fields) if is_refused else {},
            conflicts=form.conflicts_in(fields),
            unconfirmed=form.unconfirmed_in(fields),
            criteria=CRITERIA,
            choices=form.CHOICES,
            scores=form.SCORES,
            max_comment=form.MAX_COMMENT,
        )

    def _page(self, name: str, rater: str = "", *, status: int = 200, **values: Any) -> Response:
        values = {"rater": rater, "total": len(self._study.cases), "saved": None, **values}
        template = self._templates.get_template(f"{name}.html")
        return HTMLResponse(template.render(values, query=urlencode({"rater": rater})), status)

    def _asked_for(self, request: Request) -> tuple[str, int, Pairing]:
        rater = _rater(request)
        for number, pairing in enumerate(self._pairings(rater), 1):
            if str(number) == request.path_params["number"]:
                return rater, number, pairing
        raise HTTPException(404, "There is no such case.")

    def _paired(self, rater: str) -> list[Pairing]:
        return pairings(self._study.seed, rater, self._study.cases, self._study.systems)

    def _unrated(self, rater: str) -> list[int]:
        numbered = enumerate(self._pairings(rater), 1)
        return [n for n, pairing in numbered if not self._study.rating(rater, pairing.case)]


def _rater(request: Request) -> str:
    name = folded(request.user.name or request.query_params.get("rater", ""))
    if not (0 < len(name) <= _MAX_NAME and name.isprintable()):
        raise HTTPException(400, f"Give your name or code, in at most {_MAX_NAME} characters.")
    return name


def _file(name: str, media_type: str) -> Response:
    return Response((files(__package__) / "page" / name).read_bytes(), media_type=media_type)
