# The dependencies are listed once, in pyproject.toml.
name: cbir-repro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pip
  - pip:
      - -e .
