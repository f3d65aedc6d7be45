"""The reasoner of each backend. Only the chosen one's libraries are imported."""

from collections.abc import Callable

from athena_r1.core.settings import Backend, Settings
from athena_r1.evidence.source import Mention
from athena_r1.models.reasoner import Reasoner


def reasoner_of(
    backend: Backend, settings: Settings, find_mentions: Callable[[str], list[Mention]]
) -> Reasoner:
    if backend is Backend.QUOTES:
        from athena_r1.models.quotes import Quotes

        return Quotes(find_mentions)
    if backend is Backend.EMBEDDED:
        from athena_r1.models.embedded.reasoner import EmbeddedReasoner

        return EmbeddedReasoner(settings, find_mentions)
    from athena_r1.models.language import build_reasoner

    return build_reasoner(backend, settings)
