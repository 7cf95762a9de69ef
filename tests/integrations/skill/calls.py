"""Calling the review skill's interface as its scripts do."""

GATE = ("--constraints", "Finalization gate mode. Only PASS completes the task.")


class Script:
    def __init__(self, project, provider="codex"):
        self._project, self._provider = project, provider

    def __call__(self, *words, code=0, **options):
        result = self._project.run("skill", self._provider, *words, **options)
        assert result.code == code, result.out + result.err
        assert result.err.startswith("Error: ") == (code == 1)
        return result

    def start(self, *words, name="r", **options):
        return self("start", *words, "--review-id", name, "--question", "Is it safe?", **options)

    def ask(self, question="And now?", *words, **options):
        return self("ask", "r", "--question", question, *words, **options)

    def debate(self, issue, **options):
        texts = ("--finding", "It divides by zero.", "--position", "Callers check first.")
        return self("debate", "r", "--issue", issue, *texts, **options)

    def runtime(self, name="r"):
        return self("status", name).json["runtime"]
