site_name: eesim
site_dir: output/site
use_directory_urls: false  # so that it opens from the disk
theme:
  name: readthedocs
  highlightjs: false  # it would come from another site
exclude_docs: |
  /reference/*.py
  __pycache__
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorials/scenario.md
      - tutorials/plugin.md
      - tutorials/analysis.md
  - Guides:
      - scenarios.md
      - files.md
      - vote-files.md
      - fit-people.md
      - buildings.md
      - fit-house.md
      - learned-dynamics.md
      - energyplus.md
      - rooms.md
      - studies.md
      - plugins.md
      - house-parts.md
      - worlds.md
      - agents.md
      - journals.md
      - live.md
      - notebooks.md
      - gym.md
      - analysis.md
      - papers.md
      - tuning.md
      - traces.md
      - questions.md
      - tabular.md
      - budgets.md
      - alternatives.md
  - Reference:
      - Commands: reference/commands.md
      - Scenario keys: reference/scenario.md
      - Size limits: sizes.md
      - Kinds: reference/kinds.md
      - Python names: reference/python.md
      - Trace columns: reference/columns.md
  - Background:
      - limits.md
      - intervals.md
      - model.md
      - recommended.md
      - people.md
      - asking.md
      - household.md
      - reproduction.md
      - performance.md
      - architecture.md
