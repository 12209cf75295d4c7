"""Write reference/api.md from the public names in `energy_repset/__init__.pyi`."""

import inspect

from mkdocs.structure.files import File

import energy_repset
from energy_repset.reading.options import ReadOptions
from energy_repset.studies.k_choice import KChoice
from energy_repset.studies.stability import Stability

SECTIONS = {
    "api": "Selecting",
    "own_periods": "Your own periods",
    "resolver": "Methods by name",
    "workflow": "Workflows",
    "core": "Contexts, results and contracts",
    "planning": "Planning",
    "features": "Feature engineers",
    "search": "Searches",
    "representation": "Representation models",
    "objectives": "Scores",
    "explain": "Explainers",
    "studies": "Studies",
    "meters": "Meters",
    "reading": "Reading files",
    "storage": "Saving and loading",
    "plots": "Reports",
}
"""The heading for the names from each part of the package, in the order of the page."""

UNEXPORTED = {
    KChoice: "`choose_k` returns this:",
    Stability: "`stability` returns this:",
    ReadOptions: "The readers take these options as keyword arguments:",
}
"""Classes that users meet but never import, each with its introduction."""


def on_files(files, config):
    files.append(File.generated(config, "reference/api.md", content=reference()))


def reference():
    sections = {part: [] for part in SECTIONS}
    modules = []
    for name in energy_repset.__all__:
        member = getattr(energy_repset, name)
        if inspect.ismodule(member):
            modules.append(module_entry(member))
        else:
            sections[member.__module__.split(".")[1]].append(f"::: energy_repset.{name}")
    for cls, introduction in UNEXPORTED.items():
        entry = f"::: {cls.__module__}.{cls.__name__}"
        sections[cls.__module__.split(".")[1]] += [introduction, entry]
    blocks = ["# API", "A name without a module is an attribute of `energy_repset`."]
    for part, entries in sections.items():
        blocks += [f"## {SECTIONS[part]}", *entries]
    return "\n\n".join(blocks + modules)


def module_entry(module):
    """A public submodule: the names in its `__all__`, or else all that it defines."""
    options = ["heading_level: 2", "show_root_full_path: true"]
    if hasattr(module, "__all__"):
        options.append(f"members: {list(module.__all__)}")
    return f"::: {module.__name__}\n    options: {{{', '.join(options)}}}"
