"""What every request passes first, before any of its body is read."""

import base64
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from athena_r1.web.failures import Failure, log_failure
from athena_r1.web.settings import ServerSettings, User

LOCKED_DOWN = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": f"{LOCKED_DOWN}; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; font-src 'self'; img-src 'self' data:",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_PUBLIC_PAGES = {"/", "/demo", "/check", "/health", "/docs", "/openapi.json"}
_PUBLIC_FOLDERS = ("/static/", "/docs/")


class Guard:
    _reply_headers = _HEADERS

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in self._reply_headers.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            headers = Headers(scope=scope)
            scope["user"] = self._admit(scope, headers)
            self._check_size(int(headers.get("content-length", 0)))
            await self._app(scope, self._counting(receive), send_with_headers)
        except Exception as error:  # noqa: BLE001
            if not isinstance(error, HTTPException):
                log_failure(error)
            if not started:
                await Failure.of(error).response(scope["path"])(scope, receive, send_with_headers)

    def _admit(self, scope: Scope, headers: Headers) -> User | None:
        """None is a stranger, who may see the public pages."""
        try:
            return self._by_key(headers) if self._settings.ATHENA_API_KEY else self._local(headers)
        except HTTPException:
            path = scope["path"]
            is_public = path in _PUBLIC_PAGES or path.startswith(_PUBLIC_FOLDERS)
            if is_public and scope["method"] in {"GET", "HEAD"}:
                return None
            raise

    def _by_key(self, headers: Headers) -> User:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (user := self._settings.user_of(key.strip())):
            return user
        message = "Send your key in the header `Authorization: Bearer KEY`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _local(self, headers: Headers) -> User:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not _cannot_be_rebound(host):
            raise HTTPException(
                403, "Without ATHENA_API_KEY, this server answers only to localhost or 127.0.0.1."
            )
        if origin is None:  # a browser sends none for a link or an image, but says whose it is
            is_ours = headers.get("sec-fetch-site", "none") in {"none", "same-origin"}
        else:
            is_ours = origin in {f"http://{host}", *self._settings.ATHENA_ALLOWED_ORIGINS}
        if not is_ours:
            raise HTTPException(
                403, "Another site's page may call only if ATHENA_ALLOWED_ORIGINS names it."
            )
        return User()

    def _counting(self, receive: Receive) -> Receive:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._check_size(size)
            return message

        return counted

    def _check_size(self, size: int) -> None:
        megabytes = self._settings.ATHENA_MAX_BODY_MB
        if size > megabytes * 2**20:
            raise HTTPException(413, f"The body is over {megabytes} MB (ATHENA_MAX_BODY_MB).")


class FormGuard(Guard):
    """For pages of plain forms. None is public, and no refusal names the product.

    A form cannot send a bearer key, so the browser asks for it as a password. It then sends that
    with any site's form, so a key does not excuse a post from the check of its origin.
    """

    _reply_headers = _HEADERS | {
        "Content-Security-Policy": "default-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'; script-src 'self'; style-src 'self'",
        "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin is "null"
    }

    def _admit(self, scope: Scope, headers: Headers) -> User:
        if scope["method"] not in {"GET", "HEAD"} and _is_cross_site(headers):
            raise HTTPException(403, "Another site's page may not post here.")
        if self._settings.ATHENA_API_KEY:
            return self._by_password(headers)
        if not _cannot_be_rebound(headers.get("host", "")):
            raise HTTPException(403, "Without a key, this page is only at localhost or 127.0.0.1.")
        return User()

    def _by_password(self, headers: Headers) -> User:
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        with suppress(ValueError):
            password = base64.b64decode(credentials).decode().partition(":")[2]
            if scheme.lower() == "basic" and (user := self._settings.user_of(password.strip())):
                return user
        challenge = {"WWW-Authenticate": 'Basic realm="Your key is the password"'}
        raise HTTPException(401, "Sign in with your key as the password.", challenge)


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to https and loopback addresses; elsewhere, Origin."""
    if site := headers.get("sec-fetch-site"):
        return site not in {"none", "same-origin"}
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _cannot_be_rebound(host: str) -> bool:
    """Any other name may be a foreign site's, whose DNS has been pointed at this machine."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
