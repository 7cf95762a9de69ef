"""An export in the format that was asked for, written to a file if one is named."""

from xreview_tui.config.roots import REPORT
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Exported
from xreview_tui.core.text import json_text, well_formed
from xreview_tui.integrations.export import exports, sarif
from xreview_tui.integrations.export.output_files import output_path, write_output
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content


def export(ctx: Context, name: str | None, form: str, path: str | None) -> Exported:
    """Export a review or the latest task in this format, and write it to `path` if one is given."""
    if form not in ("markdown", "json", "sarif"):
        raise XreviewError(
            "bad_arguments", f"Unknown format {form!r}.", "Use markdown, json or sarif."
        )
    found = exports.gather(ctx, name)
    if form == "markdown":
        text = exports.as_markdown(found)
        document = {"format": form, "complete": found.complete, "text": text}
    else:
        document = sarif.as_sarif(ctx, found) if form == "sarif" else exports.as_json(found)
        text = json_text(document) + "\n"
    if path is not None:
        _save(ctx, path, text)
    gap = exports.gap(found.reviews[-1])
    return Exported(
        format=form, text=text, document=document, findings=len(found.findings), gap=gap
    )


def _save(ctx: Context, path: str, text: str) -> None:
    real = output_path(path)
    if real == ctx.root / REPORT:
        raise XreviewError(
            "bad_output", f"{REPORT} is written by `xreview complete`.", "Choose another name."
        )
    data = well_formed(text).encode()
    content.register_output(ctx, real, data)
    write_output(real, data)
