"""The command in a real pseudo-terminal, with someone at the keyboard."""

import signal
import sys
import threading

import pexpect

from support.consults import QUESTION, dosage, rounds_in
from support.model_server import ModelServer, answer, shown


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
        dimensions=(50, 200),
    )


def status_of(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus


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
