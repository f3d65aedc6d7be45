"""Requests to openFDA: paced, retried, and failing with the cause and the mend."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
import orjson
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from athena_r1.core.blocking import give_way
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.settings import Settings

ATTEMPTS = 3
FIRST_WAIT = 0.5  # seconds, doubled for each further attempt
LONGEST_WAIT = 20.0  # a longer Retry-After is reported, not waited for
CONNECT_TIMEOUT = 5.0
MAX_REPLY_BYTES = 128 * 2**20

_OFFLINE = "Check the network and ATHENA_OPENFDA_URL, or use `--labels local` or `--labels FILE`."

Outcome = TypeVar("Outcome")


class PassingError(SourceUnavailableError):
    """A failure that another attempt may not meet. `wait` is the seconds that openFDA asked for."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class RateLimit:
    """Lets a burst through, and never more than `requests` in any `seconds`."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._starts = deque([-math.inf] * requests, maxlen=requests)
        self._seconds = seconds
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            time.sleep(max(0, self._starts[0] + self._seconds - time.monotonic()))
            self._starts.append(time.monotonic())


class OpenFdaClient:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.openfda_url
        self._name = f"openFDA ({httpx.URL(self._url).netloc.decode()})"
        self._key = settings.fda_api_key.get_secret_value().strip() if settings.fda_api_key else ""
        # Half a tool's time, so that a silent server is reported as such by the tool.
        self._timeout = settings.tool_timeout / 2
        self._rate = RateLimit(settings.openfda_rate, 60)
        self._spent: tuple[float, str] = (0.0, "")  # until when openFDA wants no request, and why
        self._http: httpx.Client | None = None
        self._lock = threading.Lock()

    @property
    def http(self) -> httpx.Client:
        """Made on first use: loading certificates is slow, and a cached answer needs none."""
        timeout = httpx.Timeout(self._timeout, connect=min(CONNECT_TIMEOUT, self._timeout))
        with self._lock:
            try:
                self._http = self._http or httpx.Client(timeout=timeout, follow_redirects=True)
            except (ImportError, OSError, ValueError) as error:
                raise SourceUnavailableError(
                    f"Cannot connect to {self._name} with this machine's proxy or certificate "
                    "settings. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
                ) from error
            return self._http

    def close(self) -> None:
        if self._http:
            self._http.close()

    def get(self, path: str, params: Mapping[str, str | int] | None = None) -> Any:
        """The JSON reply, or None where openFDA says that nothing matches."""
        until, why = self._spent
        if time.monotonic() < until:
            raise SourceUnavailableError(why)
        return self.persist(lambda: self._get_once(path, params))

    def persist(self, request: Callable[[], Outcome]) -> Outcome:
        """Make a request, and again after a failure that may pass."""
        retrying = Retrying(
            retry=retry_if_exception_type(PassingError),
            wait=_pause,
            stop=lambda state: state.attempt_number >= ATTEMPTS or _pause(state) > LONGEST_WAIT,
            reraise=True,
        )
        outcome: Outcome = retrying(self._attempt, request)
        return outcome

    def _attempt(self, request: Callable[[], Outcome]) -> Outcome:
        give_way()
        self._rate.wait()
        try:
            return request()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            message = f"Cannot reach {self._name}: {str(error) or 'timed out'}. {_OFFLINE}"
            raise SourceUnavailableError(message) from error
        except httpx.TimeoutException as error:
            message = f"{self._name} gave no answer within {self._timeout:g} s. {_OFFLINE}"
            raise SourceUnavailableError(message) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            message = f"The connection to {self._name} failed: {error}. Try again."
            raise PassingError(message) from error

    def _get_once(self, path: str, params: Mapping[str, str | int] | None) -> Any:
        # openFDA takes the key as a user name, which keeps it out of the URLs that httpx logs.
        auth = (self._key, "") if self._key else httpx.USE_CLIENT_DEFAULT
        with self.http.stream("GET", self._url + path, params=params, auth=auth) as response:
            reply = _json(self._body(response))
        fault = reply.get("error") if isinstance(reply, dict) else None
        fault = fault if isinstance(fault, dict) else {}
        if response.status_code == 404 and fault.get("code") == "NOT_FOUND":
            return None
        if response.status_code != 200:
            raise self.refusal(response, f"{fault.get('code', '')} {fault.get('message', '')}")
        if reply is None:
            raise self.malformed()
        return reply

    def _body(self, response: httpx.Response) -> bytearray:
        body = bytearray()
        deadline = time.monotonic() + self._timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise self.malformed()
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply is still arriving")
        return body

    def malformed(self) -> SourceUnavailableError:
        return SourceUnavailableError(
            f"The reply of {self._name} is not the JSON that openFDA sends. A proxy or a network's "
            "sign-in page may be in the way. Check that, and ATHENA_OPENFDA_URL."
        )

    def refusal(self, response: httpx.Response, detail: str = "") -> SourceUnavailableError:
        status = response.status_code
        detail = detail.replace(self._key, "[key]") if self._key else detail
        detail = "".join(filter(str.isprintable, detail)).strip()[:200]
        said = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
        wait = _retry_after(response.headers.get("Retry-After", ""))
        if status == 429:
            return self._over_limit(said, wait)
        if status >= 500:
            return PassingError(f"{self._name} failed ({said}). Try again later.", wait)
        if status in {401, 403}:
            mend = "Correct or unset FDA_API_KEY." if self._key else "Set FDA_API_KEY."
            return SourceUnavailableError(f"{self._name} refused access ({said}). {mend}")
        if status == 400:
            return SourceUnavailableError(
                f"{self._name} rejected the search ({said}). Try plainer or fewer terms."
            )
        return SourceUnavailableError(
            f"{self._name} has nothing at {response.url.path} ({said}). Check ATHENA_OPENFDA_URL."
        )

    def _over_limit(self, said: str, wait: float) -> PassingError:
        when = f"in {math.ceil(wait)} s" if wait else "later"
        key = "" if self._key else " set FDA_API_KEY (free; 120,000 requests a day, not 1,000),"
        message = (
            f"The rate limit of {self._name} is spent ({said}). Try again {when},{key} "
            "or run `athena-r1 labels sync` to work offline."
        )
        if wait > LONGEST_WAIT:
            self._spent = (time.monotonic() + wait, message)
        return PassingError(message, wait)


def _json(body: bytearray) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return None


def _pause(state: RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    asked = failure.wait if isinstance(failure, PassingError) else 0
    return max(asked, FIRST_WAIT * 2.0 ** (state.attempt_number - 1))


def _retry_after(header: str) -> float:
    """The header gives seconds or a date. No limit of openFDA's lasts beyond a day."""
    try:
        seconds = int(header) if header.isdigit() else _seconds_until(header)
    except ValueError:
        return 0
    return max(0, min(seconds, 86400))


def _seconds_until(http_date: str) -> float:
    return parsedate_to_datetime(http_date).timestamp() - time.time()
