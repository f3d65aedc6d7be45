"""Fine-tune the model behind Tool_RAG on what the traces searched for and then used."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import transformers
from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.research.datagen.traces import traces_in
from athena_r1.research.seeds import random_for
from athena_r1.research.stage import Record
from athena_r1.research.training import trainers
from athena_r1.research.training.policy import full_name
from athena_r1.research.training.recipe import Recipe
from athena_r1.research.training.retriever_pairs import (
    Needs,
    Pair,
    Split,
    batches,
    split_needs,
)
from athena_r1.research.training.retriever_scores import compare, load_retriever
from athena_r1.tools.catalogue import offered_catalogue
from athena_r1.tools.search.finder import is_published_model
from athena_r1.tools.search.need import read_need

# The default rag_model is an ONNX export of it, which cannot be trained.
BASE = "sentence-transformers/all-MiniLM-L6-v2"

_MOST_MEASURED = 500


def train_retriever(
    data: Path,
    settings: Settings,
    out: Path,
    recipe: Recipe,
    *,
    seed: int,
    on_step: trainers.OnStep = lambda done, total: None,
) -> Record:
    """Train `settings.rag_model`, and score it beside what it was on held-out traces."""
    if is_published_model(str(out.resolve())):
        raise InputError(f"Tool search would take {out} for ToolRAG-T1. Give another --out.")
    base = base_of(settings)
    traces, catalogue = trainers.stage_to_learn(data, "traces"), offered_catalogue(settings)
    split = split_needs(traces_in(traces), catalogue, seed)
    config = trainers.arguments(
        SentenceTransformerTrainingArguments, "toolrag", recipe.toolrag, out, seed=seed
    )

    def build() -> Any:
        endless = batches(split.training, catalogue, config.per_device_train_batch_size, seed)
        planned = list(_enough(endless, config, sum(map(len, split.training.values()))))
        if max(map(len, planned), default=0) < 2:
            raise InputError(
                f"The traces in {data} must use two tools on different topics, since each is the "
                "other's wrong answer. Generate more traces."
            )
        transformers.set_seed(seed)
        return _PlannedTrainer(load_retriever(base), config, planned, out)

    same = {"model": base, "traces": trainers.digest(traces.path()), "seed": seed}
    log = trainers.train_once(out, same | {"toolrag": recipe.toolrag}, build, on_step)
    scores = compare(base, out, catalogue, _held_out_sets(split, seed))
    return {"model": str(out), "steps": len(log), "needs": len(split.training), "scores": scores}


def base_of(settings: Settings) -> str:
    is_trainable = settings.rag_model not in {"lexical", Settings().rag_model}
    return full_name(settings.rag_model) if is_trainable else BASE


class _PlannedTrainer(SentenceTransformerTrainer):  # type: ignore[misc]
    """Takes the batches as they were planned, in one pass."""

    def __init__(self, model: Any, config: Any, planned: list[list[Pair]], out: Path) -> None:
        self._sizes = [len(batch) for batch in planned]
        config.num_train_epochs = 1
        rows = trainers.on_disk((pair._asdict() for batch in planned for pair in batch), out)
        loss = MultipleNegativesRankingLoss(model)
        super().__init__(model=model, args=config, train_dataset=rows, loss=loss)

    def get_batch_sampler(self, dataset: Any, *_: Any, **__: Any) -> list[list[int]]:
        rows = iter(range(len(dataset)))
        return [list(islice(rows, size)) for size in self._sizes]

    def add_model_card_callback(self, default_args_dict: Any) -> None:
        """Left out: it copies training texts, which may be patients' cases, into a README."""


def _enough(endless: Iterator[list[Pair]], config: Any, pairs: int) -> Iterator[list[Pair]]:
    if config.max_steps > 0:
        yield from islice(endless, config.max_steps * config.gradient_accumulation_steps)
        return
    wanted = config.num_train_epochs * pairs
    while wanted > 0:
        yield (batch := next(endless))
        wanted -= len(batch)


def _held_out_sets(split: Split, seed: int) -> dict[str, Needs]:
    """Traces repeat each other's words, so those that training never saw are scored apart."""
    sets: dict[str, Needs] = {"seen_wording": {}, "new_wording": {}}
    for query in sorted(split.held_out, key=lambda query: random_for(seed, query).random()):
        needs = sets["seen_wording" if read_need(query).text in split.training else "new_wording"]
        if len(needs) < _MOST_MEASURED:
            needs[query] = split.held_out[query]
    return sets
