"""Turn texts into unit vectors, with ONNX Runtime or with sentence-transformers."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from athena_r1.core.errors import AthenaError, ModelError, require_extra
from athena_r1.core.exiting import native_call
from athena_r1.core.quiet import hide_transformers_bars
from athena_r1.tools.search.hub import MEND, onnx_weights

Vectors = NDArray[np.float32]

_MAX_TOKENS = 128
_MOST_REMEMBERED = 8192  # 13 MB with the default model
_PUBLISHED_MAX_TOKENS = 4096
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}
_ENVIRONMENT = Lock()


class Encoder(Protocol):
    """Safe to share between threads."""

    def encode(self, texts: Sequence[str]) -> Vectors: ...


def load_encoder(folder: Path, *, published: bool) -> Encoder:
    try:
        weights = onnx_weights(folder)
        if not weights or published or not (pool := _pooling(folder)):
            return TorchEncoder(folder, published=published)
        return OnnxEncoder(weights, folder / "tokenizer.json", pool)
    except AthenaError:
        raise
    except Exception as error:  # tokenizers and onnxruntime raise nothing narrower
        raise ModelError(
            f"Cannot load the embedding model in {folder} ({error}). {MEND}"
        ) from error


class OnnxEncoder:
    def __init__(self, weights: Path, tokenizer: Path, pool: Callable[[Vectors], Vectors]) -> None:
        self._tokenizer = _tokenizer(tokenizer)
        self._session = _session(weights)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._pool = pool
        # Every question about a drug weighs the same lines of its label.
        self._remembered = lru_cache(_MOST_REMEMBERED)(self._encode)
        self._encode("")  # a model that takes other inputs fails here, and not in a search

    def encode(self, texts: Sequence[str]) -> Vectors:
        # One at a time: a quantised model scales by the batch, so a text's vector would
        # depend on its neighbours.
        vectors = np.stack([self._remembered(text) for text in texts]).astype(np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    @native_call()
    def _encode(self, text: str) -> Vectors:
        tokens = self._tokenizer.encode(text)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
            "position_ids": range(len(tokens)),
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output: Vectors = self._session.run(None, feed)[0][0]
        return (self._pool(output) if output.ndim == 2 else output).copy()


class TorchEncoder:
    def __init__(self, folder: Path, *, published: bool) -> None:
        require_extra("local", "sentence_transformers")
        from sentence_transformers import SentenceTransformer

        hide_transformers_bars()
        self._model = SentenceTransformer(str(folder), local_files_only=True)
        self._lock = Lock()
        if published:
            self._model.max_seq_length = _PUBLISHED_MAX_TOKENS
            self._model.tokenizer.padding_side = "right"

    def encode(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            vectors = self._model.encode(
                list(texts), prompt="", normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, dtype=np.float32)


def _pooling(folder: Path) -> Callable[[Vectors], Vectors] | None:
    """As the folder declares, else the mean. None where only sentence-transformers can do it."""
    if any(folder.glob("*_Dense")):
        return None
    path = folder / "1_Pooling/config.json"
    if not path.exists():
        return _POOLINGS["mean"]
    config = json.loads(path.read_bytes())
    # Before version 6, sentence-transformers wrote flags such as pooling_mode_cls_token.
    flagged = [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, chosen in config.items()
        if key.startswith("pooling_mode_") and chosen
    ]
    return _POOLINGS.get(str(config.get("pooling_mode") or "+".join(flagged)))


def _tokenizer(path: Path) -> Any:
    """Cuts a long text and pads none, whatever the file says."""
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):  # since version 1, a Tokenizer only holds the settings
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer


@native_call()
def _session(weights: Path) -> Any:
    with _telemetry_off():
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # failures are raised, so nothing needs printing
        # Preparing the graph costs more than it saves on the few texts that a process encodes.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
        return onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])


@contextmanager
def _telemetry_off() -> Iterator[None]:
    """ONNX Runtime reads the variable once, as it starts, and has no other switch for all of it."""
    with _ENVIRONMENT:
        chosen = "ORT_DISABLE_TELEMETRY" in os.environ
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            yield
        finally:
            if not chosen:
                del os.environ["ORT_DISABLE_TELEMETRY"]
