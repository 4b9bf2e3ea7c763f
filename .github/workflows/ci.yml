name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: "0"
  # One compiler, so that a release can be rebuilt to the same bytes.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      # xtask installs the CLIs and servers with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        run: bash .ci/run
      - if: runner.os != 'Linux'
        run: cargo xtask test

  build:
    if: github.ref_type == 'tag'
    strategy:
      matrix:
        include:
          - { platform: darwin_amd64, target: x86_64-apple-darwin, os: macos-15 }
          - { platform: darwin_arm64, target: aarch64-apple-darwin, os: macos-15 }
          - { platform: linux_amd64, target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux_arm64, target: aarch64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: windows_amd64, target: x86_64-pc-windows-gnu, os: ubuntu-24.04 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - name: Check that the tag is the workspace's version
        run: |
          version=$(cargo metadata --no-deps --format-version=1 | jq -r '.packages[] | select(.name == "xtask").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says $version"
            exit 1
          fi
      # `dist` installs zig with it.
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: cargo xtask dist --target ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/dist/bin/${{ matrix.platform }}
          if-no-files-found: error

  # Each platform's programs run on that platform before anyone gets them.
  try:
    needs: build
    strategy:
      matrix:
        include:
          - { platform: darwin_amd64, os: macos-15-intel }
          - { platform: darwin_arm64, os: macos-15 }
          - { platform: linux_amd64, os: ubuntu-24.04 }
          - { platform: linux_arm64, os: ubuntu-24.04-arm }
          - { platform: windows_amd64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: opentofu/setup-opentofu@v1
        with:
          tofu_version: 1.11.5
          tofu_wrapper: false
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: programs
      - env:
          INTERLOCK_PROVIDERS: programs
        run: |
          chmod +x programs/*
          for provider in argocd citrix ipam tmc; do
            cargo xtask demo "$provider" --cli tofu
          done

  release:
    needs: [test, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v5
        with:
          path: programs
      # Built first, so that no build script sees the key.
      - run: cargo build --locked --package xtask
      - name: Pack, and sign if the repository has a key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          sign=()
          if [ -n "$GPG_PRIVATE_KEY" ]; then
            gpg --batch --import <<< "$GPG_PRIVATE_KEY"
            sign=(--sign "$(gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" && !seen++ { print $10 }')")
          else
            echo "::warning::The secret GPG_PRIVATE_KEY is not set, so the release is unsigned"
          fi
          target/debug/xtask dist --from programs "${sign[@]}"
          tar --create --file mirror.tar --directory target/dist \
            --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner mirror
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/registry/*/* mirror.tar
