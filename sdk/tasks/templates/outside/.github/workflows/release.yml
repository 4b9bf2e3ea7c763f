name: Release

on:
  push:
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
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the crate's version
        run: |
          id=$(cargo pkgid --locked)
          if [ "$GITHUB_REF_NAME" != "v${id##*[#@]}" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says ${id##*[#@]}"
            exit 1
          fi
      # The tests install the CLIs with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: cargo test --locked
      - run: cargo xtask docs --check

  build:
    needs: test
    strategy:
      matrix:
        include:
          - { platform: darwin_amd64, os: macos-15 }
          - { platform: darwin_arm64, os: macos-15 }
          - { platform: linux_amd64, os: ubuntu-24.04 }
          - { platform: linux_arm64, os: ubuntu-24.04 }
          - { platform: windows_amd64, os: ubuntu-24.04 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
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

  release:
    needs: build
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
