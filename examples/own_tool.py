"""A tool and a model of your own. The model here is a stand-in, so no key is needed."""

from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage

from athena_r1 import AthenaR1

FORMULARY = {"apixaban": {"on_formulary": True, "note": "Needs approval by a haematologist."}}


def formulary(drug: str) -> dict[str, object] | None:
    """Look a drug up in the hospital's formulary: whether it is listed, and who must approve it.

    Args:
        drug: Its generic name.
    """
    return FORMULARY.get(drug.lower())


class StandIn(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


# Any LangChain chat model that can call tools will do, such as init_chat_model("anthropic:…").
look_up = {"name": "formulary", "args": {"drug": "apixaban"}, "id": "1"}
model = StandIn(
    responses=[
        AIMessage("", tool_calls=[look_up]),
        AIMessage(
            "The dose of apixaban is 5 mg twice daily. It needs approval by a haematologist."
        ),
    ]
)

with AthenaR1(chat_model=model, tools=[formulary], labels="demo") as agent:
    result = agent.answer("What is the dose of apixaban for atrial fibrillation? May I order it?")

print(result.answer)
