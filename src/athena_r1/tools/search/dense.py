"""Cosine similarity to documents whose vectors are computed once and kept."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from athena_r1.core.files import private_file
from athena_r1.tools.search.encoders import Encoder, Vectors, load_encoder

_FORMAT = 1
_BEST_TEXT_SHARE = 0.4
# Nearly every need holds one of these, which would draw it to whichever text holds it too.
_STAND_INS = ("this drug", "this gene")


class VectorIndex:
    """Each document is a few short texts. `published` keeps to plain cosines.

    The last `passing` documents are not kept, so that a change in them costs only their vectors.
    """

    def __init__(
        self,
        documents: Sequence[Sequence[str]],
        folder: Path,
        cache: Path,
        *,
        published: bool,
        passing: int = 0,
    ) -> None:
        self._encoder = load_encoder(folder, published=published)
        ignored = () if published else _STAND_INS
        kept = documents[: len(documents) - passing]
        texts = sorted({text for document in (*kept, ignored) for text in document})
        key = json.dumps([_fingerprint(folder), published, texts]).encode()
        path = cache / f"vectors-v{_FORMAT}-{hashlib.sha256(key).hexdigest()[:16]}.npy"
        stored = _stored(path)
        vectors = _build(path, self._encoder, texts) if stored is None else stored
        if others := [text for document in documents[len(kept) :] for text in document]:
            texts, vectors = [*texts, *others], np.vstack([vectors, self._encoder.encode(others)])
        row = {text: number for number, text in enumerate(texts)}
        self._ignored: list[Vectors] = []
        for text in ignored:
            self._ignored.append(self._focused(vectors[[row[text]]])[0])
        rows = [row[text] for document in documents for text in document]
        self._vectors = self._focused(vectors)[rows]
        self._starts = np.cumsum([0, *map(len, documents)])[:-1]
        self._lengths = np.linalg.norm(np.add.reduceat(self._vectors, self._starts), axis=1)

    def scores(self, query: str) -> list[float]:
        """A blend of the cosine to a document's nearest text and to the centre of its texts."""
        cosines = _dot(self._vectors, self._focused(self._encoder.encode([query]))[0])
        nearest = np.maximum.reduceat(cosines, self._starts)
        centre = np.add.reduceat(cosines, self._starts) / self._lengths.clip(1e-6)
        return list(map(float, _BEST_TEXT_SHARE * nearest + (1 - _BEST_TEXT_SHARE) * centre))

    def _focused(self, vectors: Vectors) -> Vectors:
        """Unit vectors with no part along the ignored directions."""
        for direction in self._ignored:
            vectors = vectors - np.outer(_dot(vectors, direction), direction)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6))


def _dot(vectors: Vectors, vector: Vectors) -> Vectors:
    # einsum stays on this thread, where a matrix product would wake BLAS's pool.
    return np.asarray(np.einsum("ij,j->i", vectors, vector))


def _fingerprint(folder: Path) -> list[tuple[str, int, int]]:
    """Changes when a model is retrained in place."""
    paths = sorted(path for pattern in ("*", "*/*") for path in folder.resolve().glob(pattern))
    return [(str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p.is_file()]


def _stored(path: Path) -> Vectors | None:
    try:
        return np.asarray(np.load(path, allow_pickle=False))
    except (OSError, ValueError, EOFError):
        return None


def _build(path: Path, encoder: Encoder, texts: Sequence[str]) -> Vectors:
    from filelock import FileLock

    with FileLock(private_file(path.with_suffix(".lock")), mode=0o600):
        if (vectors := _stored(path)) is None:
            vectors = encoder.encode(texts)
            draft = private_file(path.with_suffix(".part"))
            with draft.open("wb") as file:
                np.save(file, vectors)
            draft.replace(path)
    return vectors
