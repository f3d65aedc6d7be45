"""The examples on `/docs`. Left alone, Swagger makes up bodies that no route accepts."""

from typing import Any

from fastapi import FastAPI

_QUESTION = "Can simvastatin 40 mg be taken with amlodipine?"
_CHAT = [{"id": "1", "role": "user", "content": _QUESTION}]
# By path. Those under /threads run in this order, on the thread that the first starts.
_BODIES: dict[str, dict[str, Any]] = {
    "/threads": {
        "question": "What starting dose of metformin?",
        "patient": "72-year-old woman with type 2 diabetes",
        "options": {"interactive": True},
    },
    "/threads/{thread_id}/notes": {"text": "She also takes lisinopril 10 mg daily."},
    "/threads/{thread_id}/corrections": {"fact": "the id of the age in /case", "value": "74"},
    "/threads/{thread_id}/resume": {"reply": "eGFR 52"},
    "/threads/{thread_id}/fork": {"round": 0, "note": "What if eGFR is 28?"},
    "/checks": {
        "text": "Metformin is contraindicated below an eGFR of 60.",
        "patient": "72-year-old woman, eGFR 28",
    },
    "/mcp": {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "consult", "arguments": {"question": _QUESTION}},
    },
    "/": {"threadId": "example", "runId": "1", "messages": _CHAT},
    "/report": {"question": _QUESTION, "final_answer": "Not above 20 mg a day.", "events": []},
    "/v1/chat/completions": {"messages": [{"role": "user", "content": _QUESTION}]},
}
_IDS = {
    "thread_id": "As `POST /threads` returned it.",
    "evidence_id": "The `id` of one of the result's `evidence`.",
}


def add_examples(app: FastAPI, model_id: str) -> None:
    """The schema is still built only when it is first asked for."""
    plain = app.openapi

    def with_examples() -> dict[str, Any]:
        schema = plain()
        mcp = schema["paths"]["/mcp"]["post"]  # it reads its own body
        mcp["requestBody"] = {"content": {"application/json": {"schema": {"type": "object"}}}}
        # Swagger sends this as `Accept`, where the protocol wants both.
        mcp["responses"]["200"]["content"] = {"application/json, text/event-stream": {}}
        for path, operations in schema["paths"].items():
            if path in _BODIES and "post" in operations:
                content = operations["post"]["requestBody"]["content"]
                content["application/json"]["example"] = _BODIES[path]
            for operation in operations.values():
                for parameter in operation.get("parameters", []):
                    if parameter["name"] == "model":
                        parameter["example"] = model_id
                    elif parameter["name"] in _IDS:
                        parameter["description"] = _IDS[parameter["name"]]
        return schema

    app.openapi = with_examples  # type: ignore[method-assign]
