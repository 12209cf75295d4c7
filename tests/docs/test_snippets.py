"""Every `python` block of the README and the docs runs, page by page, in an empty folder."""

import re
import textwrap
from pathlib import Path

import markdown
import plotly.io
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^( *`{3,})python\b[^\n]*\n(?P<code>.*?)^\1$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """The page's code blocks with included files filled in, each padded to its line number."""
    options = {"pymdownx.snippets": {"base_path": str(ROOT), "check_paths": True}}
    parser = markdown.Markdown(extensions=list(options), extension_configs=options)
    lines = parser.preprocessors["snippet"].run(page.read_text(encoding="utf-8").splitlines())
    text = "\n".join(lines)
    return [
        "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        for block in BLOCK.finditer(text)
    ]


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plotly.io, "show", plotly.io.to_json)
    found = blocks(page)
    assert len(found) >= page.read_text(encoding="utf-8").count("```python")
    namespace = {"__name__": "__main__"}
    for code in found:
        exec(compile(code, page, "exec"), namespace)
