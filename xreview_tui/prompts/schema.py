"""The JSON Schema of the reviewer's answer, in the subset that every CLI accepts."""

from typing import Any

# Raise it with any change to the templates or the schema: statistics are never pooled across it.
PROMPT_VERSION = "3"

TEXT = {"type": "string"}
TEXT_OR_NULL = {"type": ["string", "null"]}


def closed_object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the schema of an object that has only these properties."""
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [name for name in properties if name not in optional],
        "properties": properties,
    }


EDITS = {"type": "array", "items": closed_object({"path": TEXT, "old": TEXT_OR_NULL, "new": TEXT})}


def answer_schema(strict: bool) -> dict[str, Any]:
    """Return the schema. `strict` makes every field required, as OpenAI's servers demand."""
    finding = {
        "id": TEXT_OR_NULL,
        "status": {"type": "string", "enum": ["new", "stands", "fixed", "withdrawn"]},
        "severity": {"type": "string", "enum": ["BLOCK", "WARN", "INFO"]},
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
    return closed_object(answer, () if strict else ("not_assessed",))
