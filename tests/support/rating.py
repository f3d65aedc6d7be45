"""Invented answers, and a rater who uses the forms over HTTP. No rating here is an expert's."""

import json
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from os import environ

import httpx
from bs4 import BeautifulSoup

from athena_r1.research.rating.rubric import CRITERIA

QUESTIONS = [f"What dose of examplamab for patient {n}?" for n in range(1, 5)]
GOOD, POOR = "Give 5 mg.", "Give 50 mg."
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each request would load them all


def write_answers(path, answer, questions=QUESTIONS, **more):
    rows = [{"question": question, "answer": answer, **more} for question in questions]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def two_systems(folder):
    return [
        write_answers(folder / "zephyr-7.jsonl", f"I am Zephyr 7. **{GOOD}** [1]"),
        write_answers(folder / "rival_x.jsonl", f"<think>Hmm.</think>Rival_X: {POOR}"),
    ]


@contextmanager
def serving_study(study, **variables):
    """The pages behind their guard, in a thread. Gives the address."""
    import uvicorn

    from athena_r1.research.rating.pages import create_app
    from athena_r1.web.guard import FormGuard
    from athena_r1.web.server import address_of, configured, listen
    from athena_r1.web.settings import ServerSettings

    web = uvicorn.Server(configured(FormGuard(create_app(study), ServerSettings.of(variables))))
    with listen("127.0.0.1", 0) as listening:
        url = address_of(listening)
        thread = threading.Thread(target=web.run, args=([listening],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            web.should_exit = True
            thread.join()


@contextmanager
def rating_process(*arguments, **variables):
    command = [sys.executable, "-m", "athena_r1", "rate", "--port", "0", "--json"]
    with subprocess.Popen(
        [*command, *map(str, arguments)], env=environ | variables, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url = json.loads(process.stdout.readline())["url"]
            yield process
        finally:
            process.kill()


class Rater:
    def __init__(self, url, name, **options):
        self.url = url
        self._options = {"params": {"rater": name}, "trust_env": False, "verify": _NO_CERTIFICATES}
        self._options |= options

    def get(self, path, **options):
        return httpx.get(self.url + path, timeout=60, **self._options | options)

    def post(self, number, fields, **options):
        address = f"{self.url}/case/{number}"
        return httpx.post(address, data=fields, timeout=60, **self._options | options)

    def page(self, number):
        return BeautifulSoup(self.get(f"/case/{number}").text, "lxml")

    def filled(self, number, liked=GOOD):
        """A whole form that prefers the side with these words, by 5 to 2."""
        page = self.page(number)
        best, other = "ab" if liked in page.select(".answer")[0].text else "ba"
        fields = {"shown": page.select_one("[name=shown]")["value"]}
        for key in CRITERIA:
            fields |= {key: best, f"{key}.{best}": "5", f"{key}.{other}": "2"}
        return fields

    def rate(self, number, liked=GOOD, **changes):
        response = self.post(number, self.filled(number, liked) | changes)
        assert response.status_code == 303, response.text
        return response
