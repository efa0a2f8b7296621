name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    # `.ci/run` expects Debian with Rust, and installs everything else.
    container:
      image: rust:1.100-trixie
      # An init process reaps orphans, which the process cleanup tests depend on.
      options: --init --shm-size=1g
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run
