"""The Python interface, and the one door through which the command line and the control room go.

`Project` has a method for each command. docs/python.md names what is public. Names are imported
on first use, since the quickest commands pass through this package and need none of them.
"""

TYPE_CHECKING = False  # Importing `typing` for it would slow them too.
if TYPE_CHECKING:
    from xreview_tui.api.options import Interrupted as Interrupted
    from xreview_tui.api.project import Project as Project
    from xreview_tui.core.errors import XreviewError as XreviewError
    from xreview_tui.core.results import *  # noqa: F403
    from xreview_tui.core.views import *  # noqa: F403
    from xreview_tui.workflow.context import Observer as Observer
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for source in ("api.project", "api.options", "core.views", "core.results"):
            if hasattr(module := import_module(f"xreview_tui.{source}"), name) and name[0] != "_":
                return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
