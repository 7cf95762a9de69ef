"""The Python interface, which the command line and the control room use too.

`Project` has a method for each command. docs/python.md names what is public. Names are imported
on first use, since the quickest commands pass through this package and need none of them.
"""

__all__ = [
    "FindingView",
    "GateDenied",
    "Interrupted",
    "Observer",
    "Project",
    "ReviewView",
    "TurnFailed",
    "XreviewError",
]

TYPE_CHECKING = False  # Importing `typing` for it would slow them too.
if TYPE_CHECKING:
    from xreview_tui.api.options import Interrupted
    from xreview_tui.api.project import Project
    from xreview_tui.core.errors import TurnFailed, XreviewError
    from xreview_tui.core.results import GateDenied
    from xreview_tui.core.views import FindingView, ReviewView
    from xreview_tui.workflow.observer import Observer
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for source in ("api.project", "core.views", "api.options", "core.results", "core.errors"):
            if name in __all__ and hasattr(module := import_module(f"xreview_tui.{source}"), name):
                return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
