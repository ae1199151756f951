name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  SKIFF_WERROR: "ON"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        suite: [bookworm, trixie]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y debootstrap debian-archive-keyring
      - run: sudo --preserve-env=SKIFF_WERROR scripts/check-debian ${{ matrix.suite }}

  release:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/release
      - run: sudo apt-get update && sudo apt-get install -y debootstrap debian-archive-keyring podman runc busybox-static
      - run: sudo scripts/check-release-files
      - uses: actions/upload-artifact@v4
        with:
          name: skiff-${{ runner.arch }}
          path: build-release/release/
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [test, release]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      - run: cat skiff-*/SHA256SUMS >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" SHA256SUMS skiff-*/skiff*
        env:
          GH_TOKEN: ${{ github.token }}
