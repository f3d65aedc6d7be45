"""Every setting of an agent, with its default and its bounds."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
)

from athena_r1.core.given_model import ChatModel, GivenModel
from athena_r1.core.given_tools import OwnTool

PUBLISHED_MODEL = "mims-harvard/ATHENA-R1-Qwen3-8B"
PUBLISHED_VLLM_URL = "http://127.0.0.1:8000/v1"
PUBLISHED_CATEGORIES = (
    "tool_finder",
    "opentarget",
    "fda_drug_label",
    "special_tools",
    "monarch",
    "fda_drug_adverse_event",
    "ChEMBL",
    "EuropePMC",
    "semantic_scholar",
    "pubtator",
    "EFO",
)

HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*):(\w[\w./-]*)")  # owner/repo:file


class Backend(StrEnum):
    """What chooses the next step of a run."""

    ATHENA = "athena"
    GPT = "gpt"
    CHAT = "chat"
    QUOTES = "quotes"
    EMBEDDED = "embedded"


def _web_address(address: str) -> str:
    parts = urlsplit(address.strip())
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address such as http://127.0.0.1:8000")
    # Addresses are shown, and stored with threads, so none may carry a secret.
    if "@" in parts.netloc or parts.query:
        raise ValueError("must hold no password or query; keys have settings of their own")
    return address.strip().rstrip("/")


WebAddress = Annotated[str, AfterValidator(_web_address)]


def _listed(names: object) -> object:
    return (
        [name.strip() for name in names.split(",") if name.strip()]
        if isinstance(names, str)
        else names
    )


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    backend: Backend = Backend.QUOTES
    nested_backend: Backend | None = None
    model: str | None = None
    other_models: Names = ()  # that a run of the graph may choose instead
    vllm_url: WebAddress | None = None
    base_url: WebAddress | None = None
    chat_model: ChatModel | None = None
    model_key: SecretStr | None = None
    local: bool = False
    azure_endpoint: WebAddress | None = None
    azure_api_key: SecretStr | None = None
    azure_api_version: str = "2024-12-01-preview"
    model_timeout: float = Field(600, gt=0)  # seconds of silence
    chat_template: str | None = None  # Jinja text, or the path of a file that holds it
    system_prompt: str | None = None
    question_prompt: str | None = None  # holds "{question}"
    presence_penalty: float = Field(0, ge=0, le=2)
    repetition_penalty: float | None = Field(None, gt=0)

    labels: str | None = None
    documents: str | None = None  # a folder of the user's own protocols
    openfda_url: WebAddress = "https://api.fda.gov"
    openfda_rate: int = Field(240, gt=0, le=10**6)  # requests a minute; openFDA allows 240
    fda_api_key: SecretStr | None = None
    result_budget: int = Field(
        3000, ge=0, le=10**9
    )  # characters of one tool result; 0 for no limit
    opentargets_url: WebAddress = "https://api.platform.opentargets.org"
    monarch_url: WebAddress = "https://api.monarchinitiative.org"
    tool_server: WebAddress | None = None
    tool_server_key: SecretStr | None = None
    tool_categories: tuple[str, ...] = PUBLISHED_CATEGORIES
    tools: tuple[OwnTool, ...] = ()
    tool_timeout: float = Field(60, gt=0)
    cache_tool: bool = False
    enable_rag: bool = True
    rag_model: str = "Xenova/all-MiniLM-L6-v2"  # or "lexical"
    init_rag_num: int = Field(0, ge=0)
    step_rag_num: int = Field(5, gt=0)

    max_round: int = Field(40, gt=0, le=10**9)
    max_token: int = Field(36864, gt=0)
    read_first: bool = True
    share_notes: bool = False
    force_finish: bool = True
    enable_summary: bool = False
    max_agent_level: int = Field(0, ge=0, le=4)
    max_parallel_agents: int = Field(4, gt=0)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("athena-r1"))
    database: SecretStr | None = None  # a Postgres URL can hold a password
    retention_days: float | None = Field(None, gt=0, le=36_500)

    @property
    def absent_model(self) -> str | None:
        """The name of the model object that a thread ran on, unless it has been passed again."""
        given, used = self.chat_model, Backend.CHAT in {self.backend, self.nested_backend}
        return given.name if used and isinstance(given, GivenModel) and not given.identity else None
