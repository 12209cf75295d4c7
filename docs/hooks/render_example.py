"""Write a percent-format script as Markdown: `render_example.py run|show SCRIPT PAGE`."""

import contextlib
import io
import re
import sys
import types
from pathlib import Path

import plotly.io
from plotly.io.base_renderers import ExternalRenderer

CELL = re.compile(r"^# %%(?P<kind>[^\n]*)\n(?P<body>.*?)(?=^# %%|\Z)", re.MULTILINE | re.DOTALL)


class Page(ExternalRenderer):
    """Collects prose, code, printed text and shown figures in the order in which they come."""

    def __init__(self):
        self.blocks = []
        self.printed = io.StringIO()
        self.has_plotly = False

    def __copy__(self):
        return self  # Plotly copies a renderer before each use

    def render(self, figure):
        self.flush()
        script = False if self.has_plotly else "plotly.min.js"
        config = {"displaylogo": False}
        self.blocks.append(
            plotly.io.to_html(figure, config, include_plotlyjs=script, full_html=False)
        )
        self.has_plotly = True

    def flush(self):
        if text := self.printed.getvalue().strip("\n"):
            self.blocks.append(f"````{{.text .output .no-copy}}\n{text}\n````")
        self.printed.seek(0)
        self.printed.truncate()


def render(script, run):
    page = plotly.io.renderers["gallery"] = Page()
    plotly.io.renderers.default = "gallery"
    # The script gets what `python SCRIPT` would give it.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__, sys.argv, sys.path[0] = str(script), [str(script)], str(script.parent)

    source = script.read_text(encoding="utf-8")
    for cell in CELL.finditer(source):
        body = cell["body"].strip("\n")
        if "[markdown]" in cell["kind"]:
            page.blocks.append(re.sub(r"(?m)^# ?", "", body))
            continue
        page.blocks.append(f"````python\n{body}\n````")
        if run:
            lines_above = "\n" * source.count("\n", 0, cell.start("body"))
            with contextlib.redirect_stdout(page.printed):
                exec(compile(lines_above + cell["body"], script, "exec"), vars(main))
            page.flush()
    page.blocks.append(f"Run this page with `python examples/{script.name}`.")
    return "\n\n".join(page.blocks) + "\n"


if __name__ == "__main__":
    mode, script, target = sys.argv[1:]
    Path(target).write_text(render(Path(script), run=mode == "run"), encoding="utf-8")
