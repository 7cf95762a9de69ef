"""The JSON Schema of the reviewer's answer, in the subset that every CLI accepts."""

from typing import Any

# Raise it with any change to the templates or the schema: statistics are never pooled across it.
PROMPT_VERSION = "4"

TEXT = {"type": "string"}
TEXT_OR_NULL = {"type": ["string", "null"]}
_STATUS = {"type": "string", "enum": ["new", "stands", "fixed", "withdrawn"]}
_SEVERITY = {"type": "string", "enum": ["BLOCK", "WARN", "INFO"]}


def closed_object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the schema of an object that has only these properties."""
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [name for name in properties if name not in optional],
        "properties": properties,
    }


EDITS = {"type": "array", "items": closed_object({"path": TEXT, "old": TEXT_OR_NULL, "new": TEXT})}


def opinions_schema(strict: bool) -> dict[str, Any]:
    """Return the schema for a debate or a challenge. Unless `strict`, a review's answer fits it."""
    opinion = closed_object(
        {
            "id": TEXT if strict else TEXT_OR_NULL,
            "status": {"type": "string", "enum": ["stands", "withdrawn"]} if strict else _STATUS,
            "severity": _SEVERITY,
            "explanation": TEXT,
        }
    )
    more = {"additionalProperties": not strict}
    findings = {"type": "array", "items": opinion | more}
    return closed_object({"message": TEXT, "findings": findings}) | more


def answer_schema(strict: bool, with_trace: bool = False) -> dict[str, Any]:
    """Return a review's schema. `strict` makes every field required, as OpenAI's servers demand."""
    finding = {
        "id": TEXT_OR_NULL,
        "status": _STATUS,
        "severity": _SEVERITY,
        "title": TEXT,
        "file": TEXT_OR_NULL,
        "line": {"type": ["integer", "null"]},
        "quote": TEXT_OR_NULL,
        "explanation": TEXT,
        "suggestion": TEXT_OR_NULL,
    }
    details = {
        "end_line": {"type": ["integer", "null"]},
        "related": {"type": "array", "items": TEXT},
        "confidence": {"type": "string", "enum": ["high", "medium", "low"]},
        "preexisting": {"type": "boolean"},
        "proof": {
            "anyOf": [
                closed_object({"command": TEXT_OR_NULL, "test": EDITS, "fix": EDITS}),
                {"type": "null"},
            ]
        },
    }
    answer = {
        "message": TEXT,
        "verdict": {"type": "string", "enum": ["PASS", "FAIL"]},
        "findings": {
            "type": "array",
            "items": closed_object(finding | details, () if strict else (*details,)),
        },
        "dispute_summary": TEXT_OR_NULL,
        "not_assessed": {"type": "array", "items": TEXT},
    }
    if with_trace or not strict:
        place = {name: finding[name] for name in ("file", "line", "quote")}
        row = {"requirement": TEXT, **place, "test": TEXT_OR_NULL}
        items = closed_object(row, () if strict else (*place, "test"))
        answer["requirements"] = {"type": "array", "items": items}
    return closed_object(answer, () if strict else ("not_assessed", "requirements"))
