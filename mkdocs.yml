site_name: ocperception
site_description: Named objects from Atari pixels for reinforcement learning, learned without labels

# MkDocs cannot take the repository's root. This folder mirrors it with symlinks, so that the pages' relative links
# work on the site as they do on a git host.
docs_dir: .mkdocs
use_directory_urls: false # The README's <img> tag is not rewritten.
watch: [README.md, CONTRIBUTING.md, docs, pretrained, ocperception, agents]
exclude_docs: |
  __pycache__/
  /example_sections.py
  /pretrained/**/*.json
  /pretrained/**/*.py
  /pretrained/**/*.safetensors
not_in_nav: |
  /pretrained/*/*_CARD.md

theme:
  name: readthedocs
  navigation_depth: 3
extra_css: [extra.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {use_pygments: false} # The theme highlights code itself.
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false # Read the source, and import nothing.
            extensions: [.mkdocs/example_sections.py]
            members: false # Each entry in docs/api lists its public members.
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
            docstring_section_style: list

nav:
  - Home: README.md
  - Playing:
      - Usage: docs/usage.md
      - Other libraries: docs/integrations.md
      - Learning from nothing: docs/learning.md
      - Agents: docs/agents.md
      - Concepts: docs/concepts.md
      - Games: docs/games.md
      - Repairs to OCAtari: docs/repairs.md
      - Refactorization: docs/refactorization.md
  - Detectors:
      - Your own game: docs/new-games.md
      - Training: docs/training.md
      - Method: docs/method.md
      - Your own model: docs/own-model.md
      - Sweeps: docs/sweeps.md
  - Measurements:
      - Performance: docs/performance.md
      - Robustness: docs/robustness.md
      - Results: docs/results/papers.md
      - MOC tables: docs/results/papers-tables.md
      - Heuristics: docs/results/heuristics.md
      - Refactorization tables: docs/results/refactorization.md
  - API reference:
      - Wrappers and objects: docs/api/index.md
      - Agents: docs/api/agents.md
      - Training: docs/api/training.md
      - Data sets: docs/api/data.md
      - Motion: docs/api/motion.md
      - Your own model: docs/api/own-model.md
      - Refactorization: docs/api/refactorization.md
  - Shipped weights:
      - Overview: pretrained/README.md
      - AirRaid: pretrained/AirRaid/MODEL_CARD.md
      - Boxing: pretrained/Boxing/MODEL_CARD.md
      - Carnival: pretrained/Carnival/MODEL_CARD.md
      - MsPacman: pretrained/MsPacman/MODEL_CARD.md
      - Pong: pretrained/Pong/MODEL_CARD.md
      - Riverraid: pretrained/Riverraid/MODEL_CARD.md
      - SpaceInvaders: pretrained/SpaceInvaders/MODEL_CARD.md
      - Tennis: pretrained/Tennis/MODEL_CARD.md
  - Development:
      - Contributing: CONTRIBUTING.md
      - Architecture: docs/architecture.md
      - Formats: docs/formats.md
