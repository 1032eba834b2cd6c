# `mkdocs build` fails on a link to a missing page, heading or name. `mkdocs serve` shows the manual.
site_name: labdep_fast
site_dir: build/site
strict: true
theme:
  name: readthedocs
  highlightjs: false # it would come from another site
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - mkdocs-click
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
