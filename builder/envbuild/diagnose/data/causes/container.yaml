# Causes that keep a container from starting. logs/catalog.py describes the fields.
format: 1

causes:
  container-toolkit-missing:
    summary: Docker was asked for a GPU, but the NVIDIA Container Toolkit is not installed or not set up.
    fix: >-
      Install nvidia-container-toolkit on the host, then run `sudo nvidia-ctk runtime configure --runtime=docker`
      and `sudo systemctl restart docker`.
    signs:
      - strength: fatal
        says:
          - could not select device driver ... with capabilities
          - (Unknown runtime specified|unknown or invalid runtime name:) nvidia
          - nvidia-(container-runtime-hook|container-runtime|container-toolkit|container-cli|cdi-hook|ctk)(:|) (executable file not found|no such file or directory)
          - no runtime for "nvidia" is configured
          - OCI runtime "nvidia" not found
          - (RuntimeHandler|RuntimeClass) "nvidia" not (supported|found)
          - exec(:|) "nvidia-container-(runtime-hook|runtime|toolkit|cli)"(:|) executable
          - (create nvidia_driver_|volume driver nvidia-docker) ... (plugin not found|error looking up volume plugin)
      - strength: fatal
        unless: [cdi-file-unreadable]
        says:
          - unresolvable CDI devices ... nvidia.com/gpu
          - "failed to discover GPU vendor from CDI: no known GPU vendor found"
          - could not select device driver "cdi"
          - "daemon: AMD CDI spec not found"
          - failed to parse CDI Spec ... unknown field "additionalGids"
        fix: >-
          Install nvidia-container-toolkit on the host and describe the GPUs to the engine with `sudo nvidia-ctk cdi
          generate --output=/etc/cdi/nvidia.yaml`. Repeat that after each driver upgrade. Podman before 5.1 cannot
          read what toolkit 1.19.1 and later write, unless you add `--feature-flag
          no-additional-gids-for-device-nodes`.
      - strength: likely
        says:
          - "nvidia-(docker|ctk|container-cli): command not found"
          - Unable to locate package nvidia-(container-toolkit|docker2|container-runtime)
          - nvidia-container-(runtime|toolkit){few-words}(not found|no such file|not installed)
          - (Unknown|invalid|no such) runtime{few-words}nvidia
          - plugin nvidia-docker ... not found
          - nvidia-(docker-plugin|cdi-hook|ctk|docker){few-words}(not found|no such file|not installed|not running)
          - (CDI spec|CDI device|nvidia.com/gpu){few-words}(not found|unresolvable|no such)
          - Failed to (find|locate) (the |)NVIDIA Container (Toolkit|Runtime|CLI)

  image-needs-newer-driver:
    summary: The image asks for a newer CUDA than the host's driver offers, so the container cannot start.
    fix: Upgrade the host's driver, or use an image whose CUDA is no newer than the one that `nvidia-smi` shows.
    image: any
    signs:
      - strength: fatal
        says:
          - "unsatisfied condition: (cuda|driver|brand)"
          - please update your driver to a newer version, or use an earlier cuda container
          - "unsupported CUDA version: driver {minor} < image"
          - "nvidia-container-cli: requirement error"
          - "requirements not met: ... cuda>="
      - strength: stated
        says:
          - This container was built for NVIDIA Driver Release ... compatibility mode is UNAVAILABLE

  container-toolkit-broken:
    summary: The NVIDIA Container Toolkit is installed, but this version of it or of the engine cannot reach the driver.
    fix: >-
      Check that `nvidia-smi` works on the host. If it does, upgrade the toolkit and the engine together and restart
      the engine, or go back to the versions that last worked. `envbuild doctor` starts a test container.
    signs:
      - strength: fatal
        guess: true
        says:
          - "nvidia-container-cli: initialization error: (driver error|driver rpc error|change root failed)"
          - "nvidia-container-cli: (mount|ldcache|container|device|detection) error"
          - failed to inject CDI devices ... failed to stat CDI host device
          - nvidia-container-runtime did not terminate successfully
          - invoking the NVIDIA Container Runtime Hook directly ... is not supported
      - strength: fatal
        says: [cannot unmarshal ... additionalGids, unknown field "additionalGids"]
        summary: The engine is too old to read the CDI file that this NVIDIA Container Toolkit wrote.
        fix: >-
          Upgrade the engine (Podman to 5), or write the file with a toolkit before 1.19.1. Regenerating the file with
          this toolkit does not help.
      - strength: likely
        says:
          - "error running (prestart |createContainer |)hook ... nvidia-(container|ctk|cdi)"
          - "Running hook #0 ... nvidia-container-cli"
          - Auto-detected mode as 'legacy'
