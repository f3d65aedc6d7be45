"""What a command prints. Results go to standard output; progress and errors to standard error."""

import json
import os
import shutil
import sys
import textwrap
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

import typer

from athena_r1.core.text import printable

if TYPE_CHECKING:
    from athena_r1.core.blocks import Block

BAD_INPUT, FAILED, WAITING = 2, 3, 4

_WIDEST = 110
_ERASE_LINE = "\r\x1b[K"
# A line that wrapped could not be erased.
_UNWRAPPED = "\x1b[?7l{}\x1b[?7h"
_TOTALS = ("questions", "traces", "samples")
# The commands whose line is no consult's result, and the figures that a failure leaves null.
_FIGURES = {
    "eval": ("n", "accuracy"),
    "rate": ("n", "accuracy"),
    "compare": (),
    "datagen": _TOTALS,
    "train": _TOTALS,
    "cohort": ("crude_or", "adjusted_or", "interval"),
}


class Output:
    def __init__(self, as_json: bool, command: str | None = None) -> None:
        self.as_json = as_json
        self._command = command
        self._open_line = ""
        self._drawing = threading.Lock()  # the keyboard has a thread of its own

    def line(self, data: Any, text: str) -> None:
        """One JSON line for a program, or text for a person."""
        _write(json.dumps(data) if self.as_json else _laid_out(text, sys.stdout), sys.stdout)

    def blocks(self, blocks: "Sequence[Block]", markdown: str, *, aside: bool = False) -> None:
        """Drawn for a terminal; anything else gets their Markdown."""
        stream = sys.stderr if aside else sys.stdout
        if not stream.isatty():
            _write(f"{printable(markdown)}\n", stream)
            return
        from rich.console import Console

        from athena_r1.cli.answers import drawn

        console = Console(file=stream, width=line_width())
        with console.capture() as capture:
            console.print(drawn(blocks), crop=False)
        _write("\n".join(line.rstrip(" ") for line in capture.get().splitlines()), stream)

    def document(self, data: Any) -> None:
        _write(json.dumps(data, indent=None if self.as_json else 2), sys.stdout)

    def aside(self, text: str, *, dim: bool = False) -> None:
        with self._drawing:
            open_line = self._open_line
            self._draw("")
            _write(typer.style(_laid_out(text, sys.stderr), dim=dim or None), sys.stderr)
            self._draw(open_line)

    def open_line(self, text: str, *, dim: bool = False) -> None:
        """Replace the unfinished line that a terminal keeps below the asides. "" removes it."""
        if can_redraw():
            with self._drawing:
                self._draw(text and typer.style(printable(text), dim=dim or None))

    def _draw(self, line: str) -> None:
        if line != self._open_line:
            self._open_line = line
            _write(_ERASE_LINE + (line and _UNWRAPPED.format(line)), sys.stderr, newline=False)

    def suggest(self, command: str) -> None:
        """On a line of its own and never wrapped, so that it can be copied."""
        _write("To go on:\n" + printable(command), sys.stderr)

    def failure(self, message: str, result: dict[str, Any] | None = None, **extra: str) -> None:
        self.aside(f"Error: {message}")
        if self.as_json:
            self.line({**self._failed_line(message, result), **extra, "error": message}, "")

    def _failed_line(self, message: str, result: dict[str, Any] | None) -> dict[str, Any]:
        if self._command in _FIGURES:
            return {**dict.fromkeys(_FIGURES[self._command]), "status": "failed"}
        return result or _failed_result(message)


def _failed_result(message: str) -> dict[str, Any]:
    from athena_r1.core.result import AnswerResult

    return vars(AnswerResult(f"No answer: {message}", status="failed"))


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def line_width() -> int:
    return min(shutil.get_terminal_size().columns, _WIDEST)


def _laid_out(text: str, stream: TextIO) -> str:
    text = printable(text)
    if not stream.isatty():
        return text
    width = line_width()
    return "\n".join(_for_terminal(line, width) for line in text.split("\n"))


def _for_terminal(line: str, width: int) -> str:
    indent = "> " if line.startswith("> ") else " " * (len(line) - len(line.lstrip(" -")))
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _write(text: str, stream: TextIO, *, newline: bool = True) -> None:
    # An escape is readable where "?" in place of "≥" or "µ" would mislead.
    encoding = stream.encoding or "utf-8"
    typer.echo(text.encode(encoding, "backslashreplace").decode(encoding), stream, nl=newline)
