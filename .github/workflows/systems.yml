name: Other systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  real:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-2025, bin: .venv/Scripts }
          - { system: macos-15, bin: .venv/bin }
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python scripts/bootstrap.py
      - run: ${{ matrix.bin }}/pytest -v -m journey tests/test_journey.py
      - run: ${{ matrix.bin }}/pytest -q -n 2 --dist loadfile chapters solutions

  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends wine wine64 binutils-mingw-w64-x86-64
      - run: make test-windows

  colab:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: make test-colab

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python scripts/bootstrap.py
      - run: .venv/bin/pytest -v -m container tests/grading/test_grading_container.py
