"""Run each script in examples/ and add it to the site as a page, with its output and figures.

A gallery script starts with a `# %% [markdown]` cell that holds its title and a paragraph for the
index. To run only some scripts and show the others as code, set GALLERY to a pattern: `first_*`.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File
from plotly.offline import get_plotlyjs

RENDERER = Path(__file__).with_name("render_example.py")
EXAMPLES = Path(__file__).parents[2] / "examples"
FIRST = "first_steps"


def scripts():
    found = [p for p in EXAMPLES.glob("*.py") if p.read_bytes().startswith(b"# %% [markdown]")]
    return sorted(found, key=lambda script: (script.stem != FIRST, script.stem))


def on_config(config):
    section = next(entry for entry in config.nav if "Gallery" in entry)
    section["Gallery"] = ["gallery/index.md", *(f"gallery/{s.stem}.md" for s in scripts())]


def on_files(files, config):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pages = dict(zip((s.stem for s in scripts()), pool.map(render, scripts()), strict=True))
    contents = {f"gallery/{name}.md": page for name, page in pages.items()}
    contents |= {"gallery/index.md": index(pages), "gallery/plotly.min.js": get_plotlyjs()}
    for path, content in contents.items():
        files.append(File.generated(config, path, content=content))


def render(script):
    """The script's page, from a process of its own in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as elsewhere:
        page = Path(elsewhere, "page.md")
        mode = "run" if script.match(os.environ.get("GALLERY", "*")) else "show"
        command = [sys.executable, RENDERER, mode, script, page]
        process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if process.returncode:
            raise PluginError(f"examples/{script.name} failed:\n{process.stderr}")
        return page.read_text(encoding="utf-8")


def index(pages):
    rows = []
    for name, page in pages.items():
        opening = re.match(r"# (.+)\n+((?:.+\n)+)", page)
        if opening is None:
            raise PluginError(f"examples/{name}.py must open with '# # Title' and a paragraph.")
        rows.append(f"- **[{opening[1]}]({name}.md).** {' '.join(opening[2].split())}")
    lead = "Each page is a script in `examples/`, run when this site was built."
    return "\n\n".join(["# Gallery", lead, *rows])
