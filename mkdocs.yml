# The manual, as Zensical builds it.
site_name: bagwood
site_dir: build/site
theme:
  font: false
markdown_extensions: [pymdownx.superfences]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - bagging.md
  - migrating.md
  - accuracy.md
  - tables.md
  - categories.md
  - derived.md
  - scoring.md
  - exports.md
  - cpp.md
  - understanding.md
  - averaging.md
  - intervals.md
  - errors.md
  - effects.md
  - survival.md
  - outliers.md
  - scale.md
  - dask.md
  - reference.md
  - format.md
  - benchmarks.md
  - architecture.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_source: false
