# Profiles a benchmark and keeps the symbolized profile. psym's repository is a submodule at third_party/psym.
name: profile
on: [push]

permissions:
  contents: read

jobs:
  profile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Build and profile
        run: |
          sudo apt-get update
          sudo apt-get install --yes libgoogle-perftools-dev
          mkdir -p build profiles
          cc -O2 -g benchmark.c -o build/benchmark
          LD_PRELOAD=libprofiler.so.0 CPUPROFILE=profiles/cpu.prof build/benchmark
      - uses: ./third_party/psym
        with:
          profiles: profiles/*.prof
          binary-path: build
          min-coverage: 80
          require: benchmark
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: profiles
          path: symbolized
