"""Listing, searching and deleting past consults."""

from asyncio import wrap_future
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from athena_r1.core.text import checked_thread_id
from athena_r1.graph.records import ALL, NoSuchThreadError
from athena_r1.web.caller import Caller

router = APIRouter(prefix="/threads", tags=["Threads"])

_PAGE = 100


@dataclass
class ListedThread:
    thread_id: str
    status: str
    question: str  # the latest
    updated_at: str
    forked_from: str | None
    title: str  # the first question
    rejected: bool
    cursor: str


@router.get("")
async def list_threads(
    call: Caller,
    response: Response,
    limit: Annotated[int | None, Query(ge=1, le=1000)] = None,
    q: Annotated[str, Query(description="Words that begin words of a thread's questions.")] = "",
    before: Annotated[str, Query(description="The `cursor` of the last thread seen.")] = "",
    forked_from: Annotated[str, Query(description="List only this thread's forks.")] = "",
) -> list[ListedThread]:
    """Your threads, newest first: all, or with `limit` or `before` a page and a `Link` header."""
    limit = limit or (_PAGE if before else ALL)
    original = checked_thread_id(call.user.thread(forked_from)) if forked_from else None
    rows = await wrap_future(
        call.service.threads(
            owner=call.user.prefix, search=q, before=before, forked_from=original, limit=limit + 1
        )
    )
    if len(rows) > limit:
        following = call.request.url.include_query_params(before=rows[limit - 1]["cursor"])
        response.headers["Link"] = f'<{following.path}?{following.query}>; rel="next"'
    return [ListedThread(**row) for row in rows[:limit]]


@router.delete("/{thread_id}", status_code=204)
async def delete(thread_id: str, call: Caller) -> None:
    """Erase the thread, with its notes and events."""
    try:
        await wrap_future(call.service.delete(call.user.thread(thread_id)))
    except NoSuchThreadError:
        raise HTTPException(404, "You have no thread with this id.") from None
