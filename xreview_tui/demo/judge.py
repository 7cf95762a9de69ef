"""The scripted reviewer's answer, from its prompt and the files in front of it."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xreview_tui.demo.defects import DEFECTS, Defect, defect_titled, line_of, read
from xreview_tui.demo.proofs import proof_of

Json = dict[str, Any]

_LABEL = "This is the demo's scripted reviewer, not a model."
_EARLIER = re.compile(r"^id (\S+) \[(\w+)\] (.*) \(([\w, ]+)\)$", re.MULTILINE)
_STILL_OPEN = re.compile(r"open|agree|partial|disagree|.*(unverified|still blocks)")


@dataclass(frozen=True, slots=True)
class Earlier:
    id: str
    severity: str
    title: str
    mark: str


_REQUIREMENTS = (
    ("No order pays out more than it took in", "shop/refund.py", "raise TooMuch(order.number)"),
    ("A token lasts one hour", "shop/auth.py", "LIFETIME = 3600"),
)


def _fenced(prompt: str, title: str) -> str:
    found = re.search(rf"^BEGIN {title} (\w+)\n(.*?)\nEND \1$", prompt, re.MULTILINE | re.DOTALL)
    return found[2] if found else ""


def _earlier(prompt: str, title: str) -> list[Earlier]:
    return [Earlier(*fields) for fields in _EARLIER.findall(_fenced(prompt, title))]


def files_under_review(prompt: str, root: Path) -> list[str]:
    subject = "".join(re.findall(r"(?m)^Under review: .*", prompt)[:1])
    named = subject + _fenced(prompt, "files under review") + _fenced(prompt, "the finding")
    files = (path for path in sorted(root.glob("[!.]*/*")) if path.is_file())
    return [str(path.relative_to(root)) for path in files if path.name in named]


def _claim(defect: Defect, root: Path, status: str, name: str | None, says: str) -> Json:
    line = line_of(read(root, defect.file) or "", defect.quote)
    brings_proof = status == "new" and defect.severity == "BLOCK"
    return {
        "id": name,
        "status": status,
        "severity": defect.severity,
        "title": defect.title,
        "file": defect.file,
        "line": line,
        "quote": defect.quote if line else None,
        "explanation": says,
        "suggestion": defect.suggestion,
        "proof": proof_of(defect, root) if brings_proof else None,
    }


def _answer(message: str, claims: list[Json]) -> Json:
    blocking = [c for c in claims if c["severity"] == "BLOCK" and c["status"] in ("new", "stands")]
    titles = "; ".join(reported["title"] for reported in blocking)
    return {
        "message": f"{message}\n\n{_LABEL}",
        "verdict": "FAIL" if blocking else "PASS",
        "findings": claims,
        "dispute_summary": f"The code still shows this: {titles}." if blocking else None,
        "not_assessed": [],
    }


def _debate(disputed: Earlier, root: Path) -> Json:
    if (defect := defect_titled(disputed.title)) is None:
        says = "A script cannot weigh a finding that it did not raise."
        reported = {"id": disputed.id, "status": "stands", "severity": disputed.severity}
        nowhere = dict.fromkeys(("file", "line", "quote", "suggestion"))
        return _answer(says, [reported | nowhere | {"title": disputed.title, "explanation": says}])
    if not defect.is_in(root):
        status, says = "fixed", f"{defect.file} no longer does this."
    elif place := defect.guarded_at(root):
        status, says = "withdrawn", f"You are right: the only caller rejects it first ({place})."
    else:
        status, says = "stands", defect.rebuttal
    return _answer(says, [_claim(defect, root, status, disputed.id, says)])


def _review(prompt: str, root: Path) -> Json:
    earlier, files = _earlier(prompt, "earlier findings"), files_under_review(prompt, root)
    is_gate, claims = "of the final gate" in prompt, []
    for defect in DEFECTS:
        present = defect.is_in(root)
        known = [entry for entry in earlier if entry.title == defect.title]
        for entry in known:
            is_own = is_gate or "/" not in entry.id
            if is_own and _STILL_OPEN.fullmatch(entry.mark):
                says = defect.rebuttal if present else f"Fixed: {defect.file} no longer does this."
                claims.append(
                    _claim(defect, root, "stands" if present else "fixed", entry.id, says)
                )
        in_view = defect.file in files and not (is_gate and defect.severity == "INFO")
        if present and in_view and all(entry.mark == "resolved" for entry in known):
            claims.append(_claim(defect, root, "new", None, defect.explanation))
    tally = Counter(reported["status"] for reported in claims)
    summary = ", ".join(f"{count} {status}" for status, count in tally.items()) or "none"
    answer = _answer(f"I read {', '.join(files) or 'the change'}. Findings: {summary}.", claims)
    if is_gate:
        answer["requirements"] = [_traced(root, *row) for row in _REQUIREMENTS]
    return answer


def _traced(root: Path, requirement: str, file: str, quote: str) -> Json:
    line = line_of(read(root, file) or "", quote)
    return {"requirement": requirement, "file": file, "line": line, "quote": quote}


def judge(prompt: str, root: Path) -> Json:
    """Return the answer to the review, debate or question that the prompt asks for."""
    if disputed := _earlier(prompt, "the finding"):
        return _debate(disputed[0], root)
    if "\nAnswer the developer's question in `message`" in prompt:
        left = [f"- {d.title} ({d.file})" for d in DEFECTS if d.is_in(root)]
        seen = "\n".join(["In this copy I can still see:", *left]) if left else "The copy is clean."
        return _answer(f"A script cannot follow a question. {seen}", [])
    return _review(prompt, root)
