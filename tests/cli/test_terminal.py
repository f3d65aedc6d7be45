"""The command in a real pseudo-terminal, with someone at the keyboard."""

import signal
import sys
import termios
import threading

import pexpect
import pyte
import pytest

from support.consults import QUESTION, dosage, rounds_in
from support.model_server import THINKING, Hold, ModelServer, answer, shown

ROWS, COLUMNS = 200, 200


@pytest.fixture(autouse=True)
def scripted_rounds_on_a_capable_terminal(clean_environment, monkeypatch):
    monkeypatch.setenv("ATHENA_READ_FIRST", "0")
    monkeypatch.setenv("TERM", "xterm")


def heed_ctrl_c():
    """A test run started in the background would pass on its deafness to SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def terminal(*arguments):
    command = ["-m", "athena_r1", *arguments]
    return pexpect.spawn(
        sys.executable,
        command,
        encoding="utf-8",
        preexec_fn=heed_ctrl_c,
        timeout=120,
        dimensions=(ROWS, COLUMNS),
    )


def status_of(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus


class Screen:
    """What the terminal shows, once it has obeyed all that the command sent."""

    def __init__(self, session):
        self._session, self._screen = session, pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.Stream(self._screen)

    @property
    def lines(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip().split("\n")

    def until(self, *last_lines):
        while tuple(self.lines[-len(last_lines) :]) != last_lines:
            self._stream.feed(self._session.read_nonblocking(4096, timeout=60))

    def to_the_end(self):
        self._stream.feed(self._session.read())
        return self.lines


def test_a_note_is_typed_and_corrected_below_a_draft_that_goes_on(cli):
    first, second = Hold("Halve the"), Hold("Ask a")
    script = [
        answer("Halve the dose.\nThen wait.", hold=first),
        answer("Ask a nurse.", hold=second),
    ]
    note, draft = "Note (Enter sends it): ", "  draft (unchecked): "
    with ModelServer(script) as server:
        session = terminal("ask", QUESTION, "--base-url", server.url, "--trace")
        screen = Screen(session)
        screen.until(f"  thinking (unchecked): {THINKING}", f"{draft}Halve the")
        session.send("oops\x15She sings\x17drinké\x7f\x1b[As")
        screen.until(f"{note}She drinks")
        session.send(".\r")
        screen.until("Noted.", f"{draft}Halve the")
        session.send("Half a no")
        screen.until("Noted.", f"{note}Half a no")
        first.release()
        screen.until(f"  thinking (unchecked): {THINKING}", f"{note}Half a no")
        second.release()
        lines = screen.to_the_end()
        assert status_of(session) == 0

    assert lines[lines.index("Noted.") + 1 :][:7] == [
        f"{draft}Halve the dose.",
        f"{draft}Then wait.",
        "Round 2",
        "  heard your note: She drinks.",
        f"  thinking (unchecked): {THINKING}",
        f"{draft}Ask a nurse.",
        "The run stopped before you sent this note: Half a no",
    ]


def test_ctrl_c_in_mid_reply_withdraws_it_stops_the_model_and_restores_the_terminal(cli):
    hold = Hold("Halve the")
    with ModelServer([answer("Halve the dose.", hold=hold), answer("Done.")]) as server:
        session = terminal("ask", QUESTION, "--base-url", server.url, "--thread", "t")
        screen = Screen(session)
        screen.until("  draft (unchecked): Halve the")
        session.sendintr()
        lines = screen.to_the_end()
        modes = termios.tcgetattr(session.child_fd)[3]
        assert status_of(session) == 4
        assert hold.hung_up.wait(60)
        assert "draft (unchecked): Done." in cli("threads", "resume", "t").err

    assert not any(line.startswith("Round") for line in lines)
    assert lines[lines.index("Thread t") + 2 :][:3] == [
        "  draft (unchecked): Halve the",
        "  that reply was not finished, and is withdrawn",
        "",
    ]
    assert lines[-2:] == ["To go on:", "athena-r1 threads resume t"]
    assert modes & termios.ECHO and modes & termios.ICANON


def test_a_terminal_shows_the_bottom_line_in_a_box_below_no_steps(cli):
    session = terminal("demo")
    lines = Screen(session).to_the_end()

    assert status_of(session) == 0
    top = next(at for at, line in enumerate(lines) if line.startswith("┏"))
    assert (lines[top - 2].startswith("Thread "), "serious" in lines[top + 1]) == (True, True)
    assert not any("**" in line or "FDA_" in line for line in lines)


def test_a_note_a_reply_and_a_review_are_typed_during_one_run(cli):
    noted = threading.Event()

    def script(body):
        noted.wait(120)
        return answer("Done.") if rounds_in(body) else dosage()

    with ModelServer(script) as server:
        question = "A 78-year-old woman is starting metformin. What dose?"
        session = terminal("ask", question, "--interactive", "--review", "--base-url", server.url)
        for prompt, typed in [
            ("Round 1", "She drinks."),
            ("Noted", None),
            (r"\[r\]eject", "a"),
            ("Reply", "28"),
            (r"\[r\]eject", "e"),
            ("Your answer", "Mine."),
        ]:
            session.expect(prompt)
            session.sendline(typed) if typed else noted.set()
        session.expect("status = answered")
        assert "Mine." in session.before
        assert status_of(session) == 0

    assert all(words in shown(server.bodies[-1]) for words in ("She drinks.", "eGFR: 28"))


def test_a_decision_that_another_made_first_is_not_used_and_the_next_request_is_shown(cli):
    with ModelServer([dosage(), answer("Done.")]) as server:
        session = terminal("ask", "Metformin dose?", "--review", "--base-url", server.url)
        session.expect(r"Thread (\w+)")
        thread = session.match[1]
        session.expect(r"\[r\]eject")
        assert cli("threads", "resume", thread, "--decisions", '[{"type": "approve"}]').status == 4
        for typed, reply in [
            ("r", "Why"),
            ("", r"Already decided[\s\S]*Done\.[\s\S]*\[r\]eject"),
            ("r", "Why"),
            ("", "status = Rejected by you"),
        ]:
            session.sendline(typed)
            session.expect(reply)
        assert status_of(session) == 0


def test_ctrl_c_pauses_and_prints_the_command_that_resumes(cli):
    interrupted = threading.Event()

    def script(body):
        return (
            answer("Done.", delay=0 if interrupted.is_set() else 200)
            if rounds_in(body)
            else dosage()
        )

    with ModelServer(script) as server:
        session = terminal("ask", QUESTION, "--base-url", server.url)
        session.expect("Round 2")
        session.sendintr()
        session.expect(r"athena-r1 (threads resume \w+)")
        command = session.match[1].split()
        assert status_of(session) == 4
        interrupted.set()

        assert cli(*command, "--json").line["status"] == "answered"
    assert sum(rounds_in(body) == 0 for body in server.bodies) == 1


def test_ctrl_c_in_a_batch_prints_the_command_that_resumes_its_row(cli, tmp_path):
    asked = threading.Event()

    def script(body):
        delay = 0 if asked.is_set() else 200
        asked.set()
        return answer("Done.", delay=delay)

    (batch := tmp_path / "questions.csv").write_text("question\nWhat dose of metformin?\n")
    with ModelServer(script) as server:
        session = terminal("ask", "--batch", str(batch), "--base-url", server.url)
        assert asked.wait(120)
        session.sendintr()
        session.expect(r"athena-r1 (threads resume \w+)")
        command = session.match[1].split()
        assert status_of(session) != 0

        assert cli(*command, "--json").line["status"] == "answered"
