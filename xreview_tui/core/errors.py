"""The errors that a user is meant to see, and the exit statuses of the command line."""

EXIT_OK = 0
EXIT_NO = 1
EXIT_REFUSED = 2
EXIT_FAILED = 3
EXIT_INTERRUPTED = 130


class XreviewError(Exception):
    """A refusal, before anything ran. `message` gives the cause and `hint` the fix."""

    exit_status = EXIT_REFUSED

    def __init__(self, code: str, message: str, hint: str, **details: object) -> None:
        super().__init__(f"{message} {hint}")
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details


class Declined(XreviewError):
    """A request that was understood, and whose answer is no."""

    exit_status = EXIT_NO


class TurnFailed(XreviewError):
    """A turn that ran, and whose attempt failed. `code` is that attempt's outcome."""

    exit_status = EXIT_FAILED


def over_limit_error(what: str, found: int, setting: str, limit: int) -> XreviewError:
    """Return the refusal of an input that is larger than a setting allows."""
    return XreviewError(
        "over_limit",
        f"{what} ({found:,}) is over the limit of {limit:,}.",
        f"Send less, or raise it with `xreview config set {setting} NUMBER`.",
    )
