"""Traces with little more than the parts from which the retriever learns."""

from athena_r1.core.records import tool_result
from athena_r1.nodes.results import result_entry
from athena_r1.research.datagen.traces import TraceRecord
from athena_r1.research.questions.question import Question


def search(need, *found):
    call = {"id": "", "name": "Tool_RAG", "arguments": {"description": need}}
    specs = [{"name": name, "description": "", "parameter": {}} for name in found]
    return result_entry(call, tool_result("ok", ""), specs)


def use(name, status="ok"):
    return result_entry({"id": "", "name": name, "arguments": {}}, tool_result(status, ""))


def trace_record(number, need, tool):
    return TraceRecord(
        id=str(number),
        question=Question(id=str(number), question=f"{need}?", correct_answer=""),
        trace=[search(need, tool), use(tool)],
        teacher="quotes",
        offered=[],
        system_prompt="",
        question_prompt="",
    )
