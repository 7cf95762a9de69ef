"""Answers and scripts for the stand-in reviewers."""

BUG = "    return total / len(values)"
CALC = f"def mean(values):\n    total = sum(values)\n{BUG}\n"


def finding(title="mean([]) divides by zero", severity="BLOCK", **fields):
    return {
        "id": None,
        "status": "new",
        "severity": severity,
        "title": title,
        "file": "calc.py",
        "line": 3,
        "quote": BUG.strip(),
        "explanation": "An empty list has no length to divide by.",
        "suggestion": None,
    } | fields


def about(finding_id, status, **fields):
    """What the reviewer says of an earlier finding."""
    return finding(id=finding_id, status=status, **fields)


def answer(verdict, *findings, message="I read the change.", **fields):
    base = {"message": message, "verdict": verdict, "findings": list(findings)}
    return base | {"dispute_summary": None, "requirements": []} | fields


def says(verdict, *findings, **fields):
    """A script that reads a file, then answers."""
    return [["read", "calc.py"], ["answer", answer(verdict, *findings, **fields)]]


PASSES = says("PASS")
FAILS = says("FAIL", finding())
