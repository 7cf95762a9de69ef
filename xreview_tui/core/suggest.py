"""Whether a change deserves a review: the rules, as data, and how they are applied."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from xreview_tui.core.edits import signed_lines
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.patterns import path_matcher
from xreview_tui.core.settings import SuggestRule, Words

Advice = Literal["review", "skip"]

_EVIDENCE_KEPT = 5


class Rule(Struct, frozen=True):
    """Advice for each file that one of `paths` names, or whose changed lines have one of `words`.

    Paths are written as in .gitignore. A word matches a whole part of a name in any style, so
    `api key` finds API_KEY and apiKey; with a `*` at its end it matches the start of one.
    """

    advice: Advice
    why: str
    paths: Words = ()
    words: Words = ()
    lines: int | None = None  # applies to the whole change, from this many changed lines


def _list(text: str) -> Words:
    return tuple(item.strip() for item in text.split(","))


def _files(text: str) -> tuple[str, ...]:
    """Return patterns that match files only: `license/check.py` is code."""
    return (*_list(text), "!*/")


RULES: dict[str, Rule] = {
    "contracts": Rule(
        "review",
        "it changes a contract between components",
        _list(
            "*.proto, *.graphql, *.gql, *.thrift, *.avsc, *.wsdl, *.xsd, *.d.ts, *.schema.json, "
            "openapi*, swagger*, api/, apis/, contracts/, schemas/, api.*, schemas.*, routes.*"
        ),
        _list("api version, schema version, protocol version, breaking change, deprecated"),
    ),
    "migrations": Rule(
        "review",
        "it changes stored data or its schema",
        _list("migrations/, migration/, migrate/, alembic/, *.sql, schema.prisma, schema.rb"),
        _list("alter table, create table, add column, drop column, rename column, backfill*"),
    ),
    "security": Rule(
        "review",
        "it touches security or authorization",
        _list(
            "auth/, auth.*, auth_*, authn*, authz*, authentic*, authoriz*, oauth*, login*, "
            "security/, security.*, permission*, crypto*, .env*, *.pem, *.key, .xreview.toml"
        ),
        _list(
            "auth, authenticat*, authoriz*, authoris*, oauth*, password*, credential*, secret*, "
            "permission*, is admin, login required, access token, api key, jwt, csrf, cors, hmac, "
            "encrypt*, decrypt*, sanitiz*, inner html, shell true, verify false, pickle, eval"
        ),
    ),
    "concurrency": Rule(
        "review",
        "it touches concurrency",
        words=_list(
            "thread*, mutex*, semaphore*, lock, rlock, flock, unlock, atomic*, synchronized, "
            "concurren*, multiprocessing, asyncio, go func, wait group, promise all, deadlock*, "
            "race condition, for update, transaction*, idempoten*"
        ),
    ),
    "irreversible": Rule(
        "review",
        "what it does is hard to revert",
        _list(
            "*.tf, terraform/, helm/, k8s/, deploy/, deploy.*, infra/, .github/workflows/, "
            ".gitlab-ci.yml, billing*, payment*"
        ),
        _list(
            "drop table, drop database, truncate table, delete from, rm rf, rmtree, force push, "
            "push force, purge*, refund*, payment*, payout*, send email, send mail"
        ),
    ),
    "large": Rule("review", "it is too large to be called local", lines=300),
    "prose": Rule(
        "skip",
        "prose is local and easily reverted",
        _files("*.md, *.mdx, *.rst, *.adoc, license, license.txt, changelog, docs/**/*.txt"),
    ),
    "boilerplate": Rule(
        "skip",
        "generated files and assets are boilerplate",
        _files(
            "*.lock, package-lock.json, pnpm-lock.yaml, go.sum, *.min.js, *.snap, *.po, *.css, "
            "*.svg, *.png, *.jpg, *.gif, *.ico, .gitignore, .editorconfig"
        ),
    ),
}


class Reason(Struct, frozen=True):
    rule: str
    advice: Advice
    why: str
    files: int
    evidence: tuple[str, ...]  # the first few files, each with the word that was found


class Assessment(Struct, frozen=True):
    advice: Advice
    reasons: list[Reason]  # those that decided it
    files: int
    lines: int
    unmatched: int  # files about which no rule says anything


def rules_from(settings: Mapping[str, SuggestRule]) -> dict[str, Rule]:
    """Return the built-in rules as the settings change or switch them off, and the user's own."""
    rules = dict(RULES)
    for name, changes in settings.items():
        if changes.advice == "off":
            rules.pop(name, None)
            continue
        given = {key: value for key, value in asdict(changes).items() if value is not None}
        rule = rules[name] = replace(rules.get(name, Rule("review", f"the rule {name}")), **given)
        if not (rule.paths or rule.words or rule.lines):
            raise XreviewError(
                "bad_config",
                f"The rule suggest.{name} can match nothing.",
                f"Give it paths, words or lines, or name one of: {', '.join(RULES)}.",
            )
    return rules


def changed_lines(diff: str) -> list[str]:
    return [line[1:] for line in signed_lines(diff)]


def _spaced(text: str) -> str:
    """Split names of any style into lower-case words, with a space around each."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    return " " + re.sub(r"[\W_]+", " ", parted.lower()).strip() + " "


def _matches(name: str, rule: Rule, texts: Mapping[str, str]) -> dict[str, str]:
    """Return each file that the rule applies to, with the evidence."""
    is_named = path_matcher(rule.paths, f"suggest.{name}.paths")
    needles = {
        word: _spaced(word).removesuffix(" " if word.endswith("*") else "")
        for word in rule.words
        if _spaced(word).strip()
    }
    found = {}
    for path, text in texts.items():
        if is_named(path):
            found[path] = path
        elif word := next((word for word, needle in needles.items() if needle in text), None):
            found[path] = f"{path} ({word})"
    return found


def assess(diff: Mapping[str, str], rules: Mapping[str, Rule] = RULES) -> Assessment:
    """Apply the rules to a change, and return whether to review it or skip it, and why.

    `diff` has each changed file's unified diff. An empty one is judged by its path alone. Skip
    rules come first: what they match is hidden from the review rules, except that a review rule of
    the user's own sees every file.
    """
    lines = {path: changed_lines(text) for path, text in diff.items()}
    texts = {path: _spaced("\n".join(changed)) for path, changed in lines.items()}
    found = {n: _matches(n, rule, texts) for n, rule in rules.items() if rule.advice == "skip"}
    skipped = {path for matches in found.values() for path in matches}
    rest = {path: text for path, text in texts.items() if path not in skipped}
    size = sum(len(lines[path]) for path in rest)
    for name, rule in rules.items():
        if rule.advice == "review":
            is_own = name not in RULES or RULES[name].advice == "skip"
            found[name] = _matches(name, rule, texts if is_own else rest)
    reasons = [
        Reason(name, rules[name].advice, rules[name].why, len(hits), (*hits.values(),))
        for name, hits in found.items()
        if hits
    ]
    reasons += [
        Reason(name, rule.advice, rule.why, len(rest), (f"{size:,} changed lines",))
        for name, rule in rules.items()
        if rule.lines and size >= rule.lines
    ]
    advice: Advice = "review" if any(reason.advice == "review" for reason in reasons) else "skip"
    return Assessment(
        advice,
        [replace(r, evidence=r.evidence[:_EVIDENCE_KEPT]) for r in reasons if r.advice == advice],
        len(diff),
        sum(map(len, lines.values())),
        len(diff.keys() - {path for matches in found.values() for path in matches}),
    )
