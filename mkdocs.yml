site_name: ocperception
site_description: Named objects from Atari pixels for reinforcement learning, learned without labels

# MkDocs cannot take the repository's root. This folder mirrors it with symlinks, so that the pages' relative links
# work on the site as they do on a git host.
docs_dir: .mkdocs
use_directory_urls: false # The README's <img> tag is not rewritten.
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, docs, pretrained, ocperception, agents]
exclude_docs: |
  __pycache__/
  /*.py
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
            extensions: [.mkdocs/example_sections.py, .mkdocs/settings_types.py]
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
  - Start: docs/start.md
  - Guides:
      - Wrappers: docs/guides/wrappers.md
      - Other libraries: docs/guides/other-libraries.md
      - PPO on objects: docs/guides/ppo.md
      - Agents: docs/guides/agents.md
      - Learning from pixels: docs/guides/learn.md
      - Concepts and rules: docs/guides/concepts.md
      - Your own game: docs/guides/new-games.md
      - Scoring: docs/guides/scoring.md
      - Training: docs/guides/training.md
      - Your own model: docs/guides/own-model.md
      - Refactorization: docs/guides/refactorization.md
      - Sweeps: docs/guides/sweeps.md
  - How it works:
      - Method: docs/method.md
      - Architecture: docs/architecture.md
  - Results:
      - Games: docs/results/games.md
      - Twins: docs/results/twins.md
      - The drop-in: docs/results/drop-in.md
      - Readings: docs/results/readings.md
      - Agents: docs/results/agents.md
      - Atari-100k: docs/results/atari100k.md
      - Changed games: docs/results/robustness.md
      - Speed: docs/results/speed.md
      - Concepts: docs/results/concepts.md
      - Refactorization: docs/results/refactorization.md
      - Other envs: docs/results/other-envs.md
      - Heuristics: docs/results/heuristics.md
      - The papers: docs/results/papers.md
      - The papers' tables: docs/results/papers-tables.md
  - Reference:
      - The vector: docs/reference/vector.md
      - Readings: docs/reference/readings.md
      - Wrappers: docs/reference/wrappers.md
      - Health: docs/reference/health.md
      - Games: docs/reference/games.md
      - Repairs to OCAtari: docs/reference/repairs.md
      - Formats: docs/reference/formats.md
      - Shipped weights: pretrained/README.md
  - API reference:
      - Wrappers and objects: docs/api/index.md
      - Agents: docs/api/agents.md
      - Training: docs/api/training.md
      - Data sets: docs/api/data.md
      - Motion: docs/api/motion.md
      - Your own model: docs/api/own-model.md
      - Refactorization: docs/api/refactorization.md
  - Project:
      - Contributing: CONTRIBUTING.md
      - Changelog: CHANGELOG.md
