"""Have your own protocols quoted beside the label. They may be .md, .txt, .docx or .pdf."""

from pathlib import Path

from athena_r1 import AthenaR1

with AthenaR1(labels="demo", documents=Path(__file__).parent / "protocols") as agent:
    result = agent.answer("Can metformin be continued with an eGFR of 38?")

print(result.answer)
for item in result.evidence:
    if item.get("own") == "document":
        print(f"\nFrom {item['source']}, {item['effective_date']}: {item['text']}")
