# Builds, verifies and publishes the images of a list. Written by `envbuild ci init github`.
#
# Optional repository variables:
#   ENVBUILD_REGISTRY    in place of ghcr.io; its credentials go in the secrets ENVBUILD_REGISTRY_USER and _PASSWORD
#   ENVBUILD_GPU_RUNNER  the label of a runner with a GPU; a GPU image is then published only once it has trained there
name: Images

on:
  push:
    branches: [main, master]
  schedule:
    - cron: "23 3 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: images

env:
  ENVBUILD_PACKAGE: "."
  ENVBUILD_IMAGES: "matrix.yaml"
  LOCKS: "images"
  ENVBUILD_REGISTRY: ${{ vars.ENVBUILD_REGISTRY || format('ghcr.io/{0}', github.repository) }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: read
    outputs:
      locking: ${{ steps.lock.outcome }}
      matrix: ${{ steps.plan.outputs.matrix }}
      gpu-matrix: ${{ steps.plan.outputs.gpu-matrix }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/envbuild
        with:
          package: ${{ env.ENVBUILD_PACKAGE }}
          registry: ${{ env.ENVBUILD_REGISTRY }}
          username: ${{ secrets.ENVBUILD_REGISTRY_USER }}
          password: ${{ secrets.ENVBUILD_REGISTRY_PASSWORD }}
      - name: Lock, each week with Debian's updates
        id: lock
        continue-on-error: true # one image must not hold up the others; the last job reports it
        env:
          UPGRADE: ${{ github.event_name == 'schedule' && 'yes' || '' }}
        run: envbuild ci lock ${UPGRADE:+--upgrade}
      - name: Plan
        id: plan
        run: |
          matrix=$(envbuild ci plan --format github --summary "$GITHUB_STEP_SUMMARY")
          gpu_matrix=$(envbuild ci plan --format github --gpu)
          printf 'matrix=%s\ngpu-matrix=%s\n' "$matrix" "$gpu_matrix" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: locks
          path: ${{ env.LOCKS }}

  build:
    name: build ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).include[0]
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/envbuild
        with:
          package: ${{ env.ENVBUILD_PACKAGE }}
          registry: ${{ env.ENVBUILD_REGISTRY }}
          username: ${{ secrets.ENVBUILD_REGISTRY_USER }}
          password: ${{ secrets.ENVBUILD_REGISTRY_PASSWORD }}
          make-room: "true"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: locks
          path: ${{ env.LOCKS }}
      - name: Build, verify, and push as candidates
        env:
          IMAGES: ${{ matrix.images }}
        run: envbuild make --all --only "$IMAGES" --push --hold --free --summary "$GITHUB_STEP_SUMMARY"

  gpu:
    name: gpu ${{ matrix.name }}
    needs: [plan, build]
    if: ${{ !cancelled() && needs.plan.result == 'success' && vars.ENVBUILD_GPU_RUNNER && fromJSON(needs.plan.outputs.gpu-matrix).include[0] }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.gpu-matrix) }}
    runs-on: ${{ vars.ENVBUILD_GPU_RUNNER }}
    timeout-minutes: 240
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/envbuild
        with:
          package: ${{ env.ENVBUILD_PACKAGE }}
          registry: ${{ env.ENVBUILD_REGISTRY }}
          username: ${{ secrets.ENVBUILD_REGISTRY_USER }}
          password: ${{ secrets.ENVBUILD_REGISTRY_PASSWORD }}
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: locks
          path: ${{ env.LOCKS }}
      - name: Train the candidates on a GPU
        env:
          IMAGES: ${{ matrix.images }}
        run: envbuild make --all --only "$IMAGES" --require-gpu --push --hold --free --summary "$GITHUB_STEP_SUMMARY"

  promote:
    needs: [plan, build, gpu]
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/envbuild
        with:
          package: ${{ env.ENVBUILD_PACKAGE }}
          registry: ${{ env.ENVBUILD_REGISTRY }}
          username: ${{ secrets.ENVBUILD_REGISTRY_USER }}
          password: ${{ secrets.ENVBUILD_REGISTRY_PASSWORD }}
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: locks
          path: ${{ env.LOCKS }}
      - name: Move the tags of those that passed
        env:
          GPU_RUNNER: ${{ vars.ENVBUILD_GPU_RUNNER }}
        run: envbuild ci promote ${GPU_RUNNER:+--require-gpu} --summary "$GITHUB_STEP_SUMMARY"

  not-locked:
    needs: plan
    if: needs.plan.outputs.locking == 'failure'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - run: echo "An image could not be locked. The plan's summary says which." && exit 1
