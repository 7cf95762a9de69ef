"""Reading a JUnit XML report, which most test runners can write."""

from xml.etree import ElementTree

from xreview_tui.core.proofs import Cases
from xreview_tui.core.text import one_line

_MAX_NAMED = 20


def read_report(data: bytes) -> Cases | None:
    """Return what became of the report's test cases. None if it is no such report."""
    if b"<!ENTITY" in data:  # No runner declares one, and they can expand without end.
        return None
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    if root.tag not in ("testsuites", "testsuite"):
        return None
    failed, passed, skipped, errors = [], 0, 0, 0
    for case in root.iter("testcase"):
        said = {child.tag for child in case}
        if "failure" in said:
            failed.append(one_line(case.get("name", ""), 200))
        elif "error" in said:
            errors += 1
        elif "skipped" in said:
            skipped += 1
        else:
            passed += 1
    return Cases(passed, skipped, errors, tuple(failed[:_MAX_NAMED]))
