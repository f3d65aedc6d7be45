"""Just those parts of a trace from which the retriever learns."""


def search(need, *found):
    call = {"name": "Tool_RAG", "arguments": {"description": need}}
    return {"kind": "result", "call": call, "status": "ok", "tools": [{"name": n} for n in found]}


def use(name, status="ok"):
    return {"kind": "result", "call": {"name": name, "arguments": {}}, "status": status}


def trace_record(number, need, tool):
    trace = [search(need, tool), use(tool)]
    return {"id": str(number), "question": {"question": f"{need}?"}, "trace": trace}
