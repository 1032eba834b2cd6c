# `mkdocs build` fails on a link to a missing page, heading or name. `mkdocs serve` shows the manual.
site_name: labdep_fast
site_dir: build/site
strict: true
theme:
  name: readthedocs
  highlightjs: false # it would come from another site
nav:
  - index.md
  - Tutorial: tutorial.md
  - Guides:
      - guides/scoring.md
      - guides/python.md
      - guides/input.md
      - guides/compare.md
      - guides/errors.md
      - guides/explain.md
      - guides/diagnosis.md
      - guides/tuning.md
      - guides/correlate.md
      - guides/training.md
      - guides/adapting.md
      - guides/integrations.md
      - guides/parsers.md
      - guides/stanza.md
      - guides/cluster.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/settings.md
  - How it works:
      - how-it-works/default-model.md
      - how-it-works/meaning.md
      - how-it-works/metric.md
      - how-it-works/syntactic.md
      - how-it-works/decoder.md
      - how-it-works/logical-forms.md
  - Results:
      - results/agreement.md
      - results/speed.md
      - results/paper.md
  - changelog.md
  - development.md
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - mkdocs-click
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
