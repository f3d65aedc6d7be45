"""How much is read, and why a file is not."""

MOST_FILES = 2000
MOST_BYTES = 50 * 2**20
MOST_UNPACKED_BYTES = 30 * 2**20  # of a Word file's text and styles; its pictures are not unpacked
MOST_UNPACKED_PDF_BYTES = 100 * 2**20  # a PDF holds its fonts too, and the place of every word
MOST_PAGES = 500
MOST_CHARACTERS = 2_000_000


class UnreadableError(Exception):
    """Its message follows the file's name: "is locked with a password"."""


def check_length(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise UnreadableError(f"is over the limit of {MOST_CHARACTERS:,} characters")
