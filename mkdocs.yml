site_name: energy-repset
site_description: Representative periods for energy models, and explained groups of load profiles.
use_directory_urls: false
exclude_docs: |
  hooks/
  *.py

# A page fetches nothing from elsewhere: no web fonts, no repository badge, no Mermaid.
theme:
  name: material
  font: false
  palette:
    primary: blue grey
    accent: blue
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.sections
    - search.highlight
    - toc.follow
extra_css:
  - assets/site.css

hooks:
  - docs/hooks/api_reference.py
  - docs/hooks/formulas.py
  - docs/hooks/gallery.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions:
              - docs/hooks/components.py
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_options:
              warn_missing_types: false

markdown_extensions:
  - admonition
  - attr_list
  - footnotes
  - tables
  - toc:
      permalink: true
      toc_depth: 3
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true
  - pymdownx.superfences

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/choose-a-method.md
      - how-to/many-years.md
      - how-to/meters.md
      - how-to/read-files.md
      - how-to/save-and-load.md
      - how-to/pypsa.md
      - how-to/pathways.md
      - how-to/validate.md
      - how-to/calliope.md
      - how-to/oemof.md
      - how-to/tulipa-genx.md
      - how-to/tables.md
      - how-to/from-tsam.md
      - how-to/write-a-plugin.md
      - how-to/plots.md
  - Explanation:
      - explanation/planning.md
      - explanation/constructive.md
      - explanation/clustering.md
      - explanation/representation.md
      - explanation/scores.md
      - explanation/features.md
      - explanation/trees.md
      - explanation/study.md
      - explanation/architecture.md
  - Gallery: [] # filled by docs/hooks/gallery.py
  - Reference:
      - reference/api.md # written by docs/hooks/api_reference.py
      - reference/cli.md
      - reference/data-rules.md
      - reference/limits.md
      - reference/benchmarks.md
      - reference/network-benchmarks.md
