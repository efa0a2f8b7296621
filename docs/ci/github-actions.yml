# Set the variable QA_REPOSITORY to qa's Git address, and the secret APP_PASSWORD.
name: qa

on: [pull_request]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: rustup update stable && cargo install --locked --root . --git "$QA_REPOSITORY"
        env:
          QA_REPOSITORY: ${{ vars.QA_REPOSITORY }}
      - uses: actions/upload-artifact@v7
        with: { name: qa, path: bin/qa }

  explore:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: { name: qa, path: bin }
      - run: chmod +x bin/qa && bin/qa explore scenarios --shard "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          APP_PASSWORD: ${{ secrets.APP_PASSWORD }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: qa-out

  report:
    needs: explore
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
      - run: chmod +x qa/qa && qa/qa report shard-* --out qa-out
      - run: cat qa-out/report.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with: { name: report, path: qa-out }
