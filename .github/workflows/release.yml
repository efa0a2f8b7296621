name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      QA: qa${{ matrix.suffix }}
      ARCHIVE: qa-${{ github.ref_name }}-${{ matrix.target }}.tar.gz
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: cargo build --release --locked
      - name: The tag names this version
        run: test "$(target/release/"$QA" --version)" = "qa ${GITHUB_REF_NAME#v}"
      - name: It reaches a goal in the runner's Chrome
        # The Arm runner has no Chrome.
        if: matrix.target != 'aarch64-unknown-linux-gnu'
        run: target/release/"$QA" explore scenarios/checkout.yaml
      - run: tar -czf "$ARCHIVE" LICENSE README.md -C target/release "$QA"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: ${{ env.ARCHIVE }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum qa-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag qa-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
