"""How often an embedding model finds a right tool: by itself, and inside the product's search."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from athena_r1.core.errors import InputError
from athena_r1.core.quiet import hide_transformers_bars
from athena_r1.core.settings import Settings
from athena_r1.research.stage import Record
from athena_r1.research.training.retriever_pairs import Needs
from athena_r1.tools.catalogue import Catalogue
from athena_r1.tools.search import ToolSearch
from athena_r1.tools.search.dense import VectorIndex
from athena_r1.tools.search.need import read_need
from athena_r1.tools.search.vocabulary import documents

SHOWN = 5  # what Tool_RAG returns by default


def load_retriever(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    hide_transformers_bars()
    try:
        return SentenceTransformer(str(Path(name).expanduser()) if name.startswith("~") else name)
    except Exception as error:  # the hub, transformers and torch each raise their own
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"Cannot load {name} as a sentence-transformers model ({cause}). Give --rag-model a "
            "folder or a hub name with torch weights."
        ) from error


def compare(base: str, trained: Path, catalogue: Catalogue, sets: Mapping[str, Needs]) -> Record:
    """By set: its size, and for each model and ranking the shares `first` and `in_five`."""
    rows: Record = {name: {"n": len(needs)} for name, needs in sets.items() if needs}
    with TemporaryDirectory() as scratch:
        # Saved like the trained one, since by its name the search would prefer an ONNX export.
        untrained = Path(scratch, "untrained")
        load_retriever(base).save(str(untrained), create_model_card=False)
        for model, folder in {"untrained": untrained, "trained": trained}.items():
            rankings = _rankings(folder, catalogue, Path(scratch))
            for name, row in rows.items():
                row[model] = {way: _shares(rank, sets[name]) for way, rank in rankings.items()}
    return rows


def table_of(rows: Record) -> str:
    columns = [(model, way) for way in ("dense", "hybrid") for model in ("untrained", "trained")]
    lines = [["Needs", "Count", *(f"{way.capitalize()}, {model}" for model, way in columns)]]
    lines.append(["---"] * len(lines[0]))
    for name, row in rows.items():
        shares = (row[model][way] for model, way in columns)
        cells = (f"{one['first'] * 100:.0f} %, {one['in_five'] * 100:.0f} %" for one in shares)
        lines.append([name, f"{row['n']:,}", *cells])
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"A right tool first, and among the first five:\n\n{table}"


def _rankings(
    folder: Path, catalogue: Catalogue, home: Path
) -> dict[str, Callable[[str], Sequence[str]]]:
    texts = {document.tool.name: document.texts for document in documents(catalogue)}
    vectors = VectorIndex(list(texts.values()), folder, home / "tool-search", published=False)
    search = ToolSearch(catalogue, Settings(rag_model=str(folder.resolve()), home=home))

    def dense(query: str) -> list[str]:
        scores = dict(zip(texts, vectors.scores(read_need(query).text), strict=True))
        return sorted(scores, key=lambda name: -scores[name])[:SHOWN]

    def hybrid(query: str) -> list[str]:
        return [tool.name for tool in search.find(query, SHOWN).tools]

    return {"dense": dense, "hybrid": hybrid}


def _shares(rank: Callable[[str], Sequence[str]], needs: Needs) -> dict[str, float]:
    hits = [[name in right for name in rank(query)] for query, right in needs.items()]
    return {
        "first": sum(any(row[:1]) for row in hits) / len(hits),
        "in_five": sum(map(any, hits)) / len(hits),
    }
