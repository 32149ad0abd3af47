# Machine states in the form that `envbuild doctor --json` prints under "machine". They are written from documented
# output, not captured from machines with a GPU. `expect` has every check that fails or warns, and words of its fix.
healthy:
  state: &healthy
    kernel: &kernel
      pci: [{address: "0000:01:00.0", device: "2204", driver: nvidia}]
      module: "550.54.14"
      libraries: ["550.54.14"]
    smi: {gpus: [{name: NVIDIA GeForce RTX 3090, capability: "8.6"}], driver: "550.54.14"}
    engine: {version: "27.1.1"}
    toolkit: [nvidia-container-runtime-hook, nvidia-ctk]
    trial: {image: "debian:12", output: "GPU 0: NVIDIA GeForce RTX 3090 (UUID: GPU-0000)\n"}
    avx: true
    free_bytes: {the store: 200000000000}
  expect: {}
CDI alone:
  state: {<<: *healthy, toolkit: [], cdi: [/etc/cdi/nvidia.yaml]}
  expect: {}
Podman 4 with the CDI file of toolkit 1.19.1:
  state: &podman
    <<: *healthy
    engine: {version: "4.9.3", program: podman}
    cdi: [/var/run/cdi/nvidia.yaml]
    cdi_versions: {/var/run/cdi/nvidia.yaml: "0.7.0"}
    trial: {image: "debian:12", refused: "setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all"}
  expect:
    container-toolkit: [failed, "no-additional-gids-for-device-nodes --output=/var/run/cdi/nvidia.yaml"]
    container-gpu: [failed, Upgrade to Podman 5.1]
Podman 5.1 with that file:
  state: {<<: *podman, engine: {version: "5.1.0", program: podman}, trial: null}
  expect: {container-gpu: [warning, --image]}
Podman 4 with the hook and no CDI file:
  state: {<<: *podman, cdi: [], cdi_versions: {}}
  expect: {container-toolkit: [failed, --feature-flag], container-gpu: [failed, cdi generate]}
no card:
  state: {<<: *healthy, kernel: {pci: []}, smi: {}, toolkit: [], trial: null}
  expect: {card: [failed, is seated]}
card kept for a virtual machine:
  state:
    <<: *healthy
    kernel: {pci: [{address: "0000:01:00.0", device: "2204", driver: vfio-pci}]}
    smi: {}
    trial: null
  expect: {card: [failed, vfio-pci], driver: [failed, ubuntu-drivers]}
nouveau:
  state:
    <<: *healthy
    kernel: {pci: [{address: "0000:01:00.0", device: "2204", driver: nouveau}], nouveau: true, libraries: ["550.54.14"]}
    smi: &mute {problem: NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.}
    trial: null
  expect: {nouveau: [failed, blacklist nouveau], driver: [failed, while nouveau]}
Secure Boot:
  state: {<<: *healthy, kernel: {<<: *kernel, module: null, secure_boot: true}, smi: *mute, trial: null}
  expect: {driver: [failed, mokutil]}
new kernel:
  state: {<<: *healthy, kernel: {<<: *kernel, module: null}, smi: *mute, trial: null}
  expect: {driver: [failed, dkms]}
open module on an old card:
  state: {<<: *healthy, smi: {problem: No devices were found}, trial: null}
  expect: {driver: [failed, proprietary kernel module]}
upgraded without a reboot:
  state:
    <<: *healthy
    kernel: {<<: *kernel, libraries: ["550.90.07"]}
    smi: {problem: "Failed to initialize NVML: Driver/library version mismatch"}
    trial: null
  expect: {driver-versions: [failed, Reboot]}
stray libcuda:
  state: {<<: *healthy, kernel: {<<: *kernel, libraries: ["535.54.03", "550.54.14"]}}
  expect: {driver-versions: [failed, install one version]}
no engine:
  state: {<<: *healthy, engine: null, trial: null, engine_problem: "No Docker engine answers. Start it."}
  expect: {engine: [failed, Start it]}
no toolkit:
  state:
    <<: *healthy
    toolkit: [nvidia-ctk]
    trial: {image: "debian:12", refused: 'could not select device driver "" with capabilities: [[gpu]]'}
  expect: {container-toolkit: [failed, nvidia-container-toolkit], container-gpu: [failed, restart docker]}
rootless:
  state:
    <<: *healthy
    engine: {version: "27.1.1", rootless: true}
    trial: {image: "debian:12", refused: "nvidia-container-cli: mount error: failed to add device rules: cgroup"}
  expect: {container-gpu: [failed, no-cgroups]}
snap:
  state:
    <<: *healthy
    engine: {version: "27.1.1", kind: snap}
    trial: {image: "debian:12", refused: "initialization error: load library failed: libnvidia-ml.so.1"}
  expect: {container-gpu: [failed, snap]}
image too new for the driver:
  state: {<<: *healthy, trial: {image: "new", refused: "requirement error: unsatisfied condition: cuda>=13.0"}}
  expect: {container-gpu: [warning, toolkit works]}
no image to try:
  state: {<<: *healthy, trial: null}
  expect: {container-gpu: [warning, --image]}
Docker Desktop on WSL2:
  state: &wsl
    <<: *healthy
    wsl: 2
    kernel: null
    toolkit: []
    engine: {version: "27.1.1", kind: desktop, kernel: 5.15.153.1-microsoft-standard-WSL2}
  expect: {}
WSL2 without a Windows driver:
  state: {<<: *wsl, smi: {wsl: true}, trial: null}
  expect: {driver: [failed, not install a driver inside WSL]}
WSL 1:
  state: {<<: *wsl, wsl: 1, smi: {wsl: true}, trial: null}
  expect: {driver: [failed, Windows], wsl2-docker-desktop: [failed, --set-version]}
Docker Desktop on Hyper-V:
  state:
    <<: *wsl
    system: Windows
    processor: AMD64
    wsl: null
    engine: {version: "27.1.1", kind: desktop, kernel: 6.6.32-linuxkit}
    trial: {image: "debian:12", refused: could not select device driver}
  expect: {container-gpu: [failed, next check], wsl2-docker-desktop: [failed, WSL 2 based engine]}
Docker Desktop for Linux:
  state:
    <<: *healthy
    engine: {version: "27.1.1", kind: desktop, kernel: 6.6.32-linuxkit}
    trial: {image: "debian:12", refused: "load library failed: libnvidia-ml.so.1"}
  expect: {container-gpu: [failed, next check], wsl2-docker-desktop: [failed, docker context use default]}
inside a container without a GPU:
  state: {<<: *healthy, in_container: true, kernel: {<<: *kernel, libraries: []}, smi: {}, toolkit: [], trial: null}
  expect: {driver: [failed, --gpus all]}
ARM Mac:
  state: {system: Darwin, processor: arm64, engine: {version: "27.1.1", kind: desktop, kernel: 6.6.32-linuxkit}}
  expect: {card: [failed, another machine], avx: [failed, x86-64]}
virtual CPU without AVX:
  state: {<<: *healthy, avx: false}
  expect: {avx: [failed, CPU type]}
little disk:
  state: {<<: *healthy, free_bytes: {the store: 200000000000, images: 9000000000}}
  expect: {disk: [warning, docker system df]}
full disk:
  state: {<<: *healthy, free_bytes: {the store: 1000000000}}
  expect: {disk: [failed, ENVBUILD_CACHE]}
