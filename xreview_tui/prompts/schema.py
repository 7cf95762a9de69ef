"""The JSON Schema of the reviewer's answer, in the subset that every CLI accepts."""

from typing import Any

# Raise it with any change to the templates or the schema: statistics are never pooled across it.
PROMPT_VERSION = "1"

_TEXT = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "null"]}


def _object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [name for name in properties if name not in optional],
        "properties": properties,
    }


def answer_schema(strict: bool) -> dict[str, Any]:
    """`strict` makes every field required, without which OpenAI's servers refuse a schema."""
    finding = {
        "id": _TEXT_OR_NULL,
        "status": {"type": "string", "enum": ["new", "stands", "fixed", "withdrawn"]},
        "severity": {"type": "string", "enum": ["BLOCK", "WARN", "INFO"]},
        "title": _TEXT,
        "file": _TEXT_OR_NULL,
        "line": {"type": ["integer", "null"]},
        "quote": _TEXT_OR_NULL,
        "explanation": _TEXT,
        "suggestion": _TEXT_OR_NULL,
    }
    answer = {
        "message": _TEXT,
        "verdict": {"type": "string", "enum": ["PASS", "FAIL"]},
        "findings": {"type": "array", "items": _object(finding)},
        "dispute_summary": _TEXT_OR_NULL,
        "not_assessed": {"type": "array", "items": _TEXT},
    }
    return _object(answer, () if strict else ("not_assessed",))
