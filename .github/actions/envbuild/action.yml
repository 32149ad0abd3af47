name: Set up envbuild
description: Install envbuild, log in to a registry, and make room for GPU images.

inputs:
  package:
    description: The source from which pip installs envbuild, such as a git URL.
    required: true
  registry:
    description: The repository to log in to, such as ghcr.io/team/images.
    required: true
  username:
    description: The registry's user. Without one, ghcr.io gets the job's own token, and any other registry no login.
    default: ""
  password:
    description: That user's password or token.
    default: ""
  make-room:
    description: On a runner that GitHub hosts, delete the SDKs that no image needs. GitHub guarantees only 14 GB.
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
      with:
        python-version: "3.13"
    - name: Install envbuild
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: pip install --quiet -- "$PACKAGE"
    - name: Log in
      shell: bash
      env:
        REGISTRY: ${{ inputs.registry }}
        LOGIN: ${{ inputs.username }}
        PASSWORD: ${{ inputs.password }}
        JOB_TOKEN: ${{ github.token }}
      run: |
        host=${REGISTRY#*://} && host=${host%%/*}
        [[ $host == *[.:]* || $host == localhost ]] || host=docker.io
        if [[ -z $LOGIN && $host == ghcr.io ]]; then
          LOGIN=$GITHUB_ACTOR PASSWORD=$JOB_TOKEN
        fi
        if [[ -n $LOGIN ]]; then
          # A directory that is emptied after each job, on your own runners too.
          export DOCKER_CONFIG=$RUNNER_TEMP/docker
          echo "DOCKER_CONFIG=$DOCKER_CONFIG" >> "$GITHUB_ENV"
          printenv PASSWORD | docker login "$host" --username "$LOGIN" --password-stdin
        fi
    - name: Make room
      if: inputs.make-room == 'true' && runner.environment == 'github-hosted'
      shell: bash
      run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift /opt/hostedtoolcache/CodeQL
