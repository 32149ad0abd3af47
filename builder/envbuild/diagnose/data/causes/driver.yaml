# Causes in the NVIDIA driver. logs/catalog.py describes the fields.
format: 1

causes:
  driver-library-mismatch:
    summary: The loaded kernel module and the driver's libraries are different versions.
    fix: >-
      Reboot: the driver was probably upgraded while its old module stayed loaded. If that does not help, remove every
      NVIDIA driver package and install one version. An image must not contain driver libraries of its own.
    signs:
      - strength: fatal
        says:
          - Driver/library version mismatch
          - NVML_ERROR_LIB_RM_VERSION_MISMATCH
          - NVMLError_LibRmVersionMismatch
          - "NVRM: API mismatch"
          - RM has detected an NVML/RM version mismatch
          - the client has the version {driver}, but ... this kernel module has the version
          - kernel module has version {driver}, but this NVIDIA driver component has version
      - strength: stated
        unless: [error-804]
        says: &module-and-library-differ
          - kernel version {driver} does not match DSO
          - (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH|cudaErrorSystemDriverMismatch)
          - system has unsupported display driver / cuda driver combination
          - (cudaGetDeviceCount|cuInit){few-words}(error|code|returned)(:|=|) 803
          - (CUDA error|CUDA failure|cuda runtime error|cuda driver library init failure)(:|=|) 803
          - "libnvidia-(fatbinaryloader|ptxjitcompiler|tls).so.{driver}: (cannot open shared object file|no such file)"
      # Outside a container there is seldom a compatibility package: error 804 then follows from a half-done upgrade.
      - strength: stated
        unless: [container]
        says: *module-and-library-differ
      - strength: possible
        says: &error-804
          - forward compatibility was attempted on non(-|) supported HW
          - CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
          - cudaErrorCompatNotSupportedOnDevice
          - (CUDA error|CUDA failure|cuInit returned|cudaGetDeviceCount returned|library init failure)(:|=|) 804
          - cuda runtime error (804)
          - (cudaGetDeviceCount|cuInit){few-words}(error|code)(:|=|) 804

  forward-compat-unsupported:
    summary: The image's forward-compatibility libcuda is in use, and it works on data-centre GPUs only.
    fix: >-
      Upgrade the host's driver to the image's CUDA version, or remove /usr/local/cuda/compat (the package cuda-compat)
      from the image so that the host's own libcuda loads.
    image: any
    signs:
      - strength: stated
        says: *error-804

  container-without-gpu:
    summary: The container was started without a GPU.
    fix: >-
      Start it with `docker run --gpus all` (Compose: `gpus: all`; Apptainer: `--nv`; Kubernetes: a limit on
      nvidia.com/gpu; a hosted notebook: a GPU runtime). `docker build` never has a GPU.
    signs:
      - strength: stated
        says:
          - The NVIDIA Driver was not detected
          - Use (the NVIDIA Container Toolkit|'nvidia-docker run') to start this container
          - 'exec: "nvidia-smi": executable file not found'
          - executable file 'nvidia-smi' not found in $PATH
      - strength: stated
        when: [container]
        unless: [cards-hidden, gpu-works]
        says: &no-driver-in-sight
          - "libcuda.so(.1|): cannot open shared object file"
          - (Could not load dynamic library|Couldn't open CUDA library|could not load) 'libcuda.so
          - unable to find libcuda.so DSO loaded into this program
          - "libnvidia-ml.so(.1|): cannot open shared object file"
          - Found no NVIDIA driver on your system
          - nvidia-smi(:|) (command |)not found
          - (command not found:|No such file or directory:) nvidia-smi
          - "failed call to cuInit: ... UNKNOWN ERROR (303)"
          - "failed call to cuInit: ... UNKNOWN ERROR (-1)"
          - (NVML Shared Library Not Found|NVML_ERROR_LIBRARY_NOT_FOUND)
          - CUDA driver library cannot be found
          - (CUDA driver is a stub library|CUDA_ERROR_STUB_LIBRARY|cudaErrorStubLibrary)
          - libcuda.so cannot found
          - "failed call to cuInit: ... UNKNOWN ERROR (34)"
          - "failed call to cuInit: CUresult(-1)"
          - "cuInit(0) failed: Unknown CUDA error (303|34)"
          - "libcuda.so(.1|): file too short"
          - libcuda.so(.1|) (=> |)not found
      - strength: stated
        when: [container]
        unless: [cards-hidden]
        says:
          - /dev/nvidia0 does not exist
          - kernel driver does not appear to be running on this host
      # A loaded module with no libcuda beside it is what a container sees.
      - strength: stated
        when: [driver-present, libcuda-missing]
        says: *no-driver-in-sight
      # No libcuda at all, on a machine with a GPU, mostly means a container.
      - strength: stated
        guess: true
        unless: [windows, macos, home-folder, module-absent, gpu-works, container-refused]
        says:
          - Found no NVIDIA driver on your system
          - "libcuda.so.1: cannot open shared object file"
          - "failed call to cuInit: (UNKNOWN ERROR|CUresult)"
          - (CUDA driver is a stub library|CUDA_ERROR_STUB_LIBRARY|cudaErrorStubLibrary)
      # TensorFlow looks for this file only once it has found the module loaded.
      - strength: stated
        guess: true
        unless: [home-folder, cards-hidden]
        says: ["no NVIDIA GPU device is present: /dev/nvidia0 does not exist"]
      - strength: likely
        says: ["arch_list[-1] += '+PTX' ... IndexError"]
        summary: The build sees no GPU, so torch cannot tell which GPUs to compile for.
        fix: List their compute capabilities in TORCH_CUDA_ARCH_LIST, such as "8.0;8.6". `docker build` never has a GPU.
      - strength: likely
        says: ["Failed to initialize NVML: Unknown Error"]
        fix: >-
          Restart the container. A container loses its GPUs when systemd reloads on the host; to prevent that, attach
          them with CDI (`--device nvidia.com/gpu=all`), and leave `no-cgroups` false in the toolkit's config.toml.
      - strength: likely
        when: [container]
        unless: [cards-hidden]
        says: no-device
      - strength: possible
        unless: [windows, gpu-works, container-refused]
        says: *no-driver-in-sight
      - strength: possible
        unless: [windows]
        says: ["No CUDA runtime is found, using CUDA_HOME"]
      - strength: faint
        unless: [windows, cards-hidden]
        says: no-device

  driver-not-loaded:
    summary: The NVIDIA driver is not installed, or its kernel module is not running.
    fix: >-
      Install the driver and reboot. If it is installed, Secure Boot may be refusing the module, nouveau may be using
      the GPU, or a new kernel may lack the module; `envbuild doctor` tells which. With no NVIDIA GPU, use a CPU
      build.
    signs:
      - strength: fatal
        says:
          - "nvml error: driver not loaded"
          - "nvidia-container-cli: initialization error: cuda error"
          - WSL environment detected but no adapters were found
      - strength: fatal
        says: ["load library failed: libnvidia-ml.so"]
        fix: >-
          Install the NVIDIA driver on the host. If `nvidia-smi` works there, the engine cannot see the driver: Docker
          Desktop for Linux and the Docker snap cannot, so use Docker Engine from your distribution or from Docker.
      - strength: stated
        says:
          - (couldn't|could not) communicate with the NVIDIA driver
          - (NVML_ERROR_DRIVER_NOT_LOADED|NVMLError_DriverNotLoaded)
          - "(NVML|nvmlInit)(:| failed:) Driver Not Loaded"
          - could not insert 'nvidia
          - Module nvidia(-uvm|_uvm|-current|) not found
          - "NVRM: The NVIDIA probe routine was not called"
          - Nouveau kernel driver is currently in use
          - "Kernel driver in use: nouveau"
          - (Unable to|Failed to) load the (NVIDIA kernel module|kernel module 'nvidia)
          - kernel driver does not appear to be running on this host
          - "/proc/driver/nvidia/version(:|) (does not exist|No such file)"
          - nvcuda.dll not found
          - Could not (find|load dynamic library) 'nvcuda.dll'
          - WinDLL(build_info.nvcuda_dll_name)
          - NVIDIA-SMI couldn't find libnvidia-ml.so
          - (nvidia|modprobe) ... (Key was rejected by service|Required key not available)
          - Loading of (unsigned module|module with unavailable key) is rejected
          - "NVRM: No NVIDIA (devices probed|GPU found|graphics adapter probed)"
          - Failed to initialize the NVIDIA kernel module
          - NVIDIA driver is not loaded
      - strength: stated
        guess: true
        unless: [container, gpu-works, driver-present]
        says: *no-driver-in-sight
      - strength: likely
        says:
          - /dev/nvidia0 does not exist
          - "nvidia-container-cli: initialization error: (driver error|driver rpc error)"
          - (no NVIDIA devices found|NVIDIA kernel module missing|Falling back to nouveau)
          - (NVIDIA|CUDA|GPU) driver (is |was |)not (loaded|installed|running|found)
          - kernel module (failed to load|is not loaded|not loaded|was not loaded|is not signed)
          - Secure Boot ... (nvidia|kernel module) ... (fail|reject|not load)
          - (nvidia.ko|nvidia module|nvidia kernel module){few-words}(not found|not loaded|failed to load|missing)
          - (failed to open|could not open the device file|cannot access) /dev/nvidia(ctl|0)
          - RmInitAdapter failed
          - likely running on CPU machine
          - (Could not|Couldn't|Failed to|Unable to) (load|find|detect) (the |an |any |)(NVIDIA|CUDA) driver (library|on|module)
          - "'nvidia-smi' is not recognized as"
      - strength: possible
        unless: [cards-hidden, gpu-works]
        says: no-device
      - strength: possible
        says:
          - "failed call to cuInit: ... CUDA_ERROR_UNKNOWN"
          - "CUDA initialization: CUDA unknown error"
        fix: >-
          Reload the driver's memory module, which often fails after a suspend: `sudo rmmod nvidia_uvm` and
          `sudo modprobe nvidia_uvm`, or reboot.
      - strength: faint
        unless: [gpu-works]
        says: *no-driver-in-sight
      - strength: faint
        unless: [gpu-works]
        says: [Could not find cuda drivers on your machine]

  driver-too-old:
    summary: The driver is older than this build's CUDA needs.
    fix: Upgrade the driver, or use a build for a CUDA no newer than the one that `nvidia-smi` shows.
    image: any
    signs:
      - strength: stated
        says:
          - The NVIDIA driver on your system is too old
          - (cudaErrorInsufficientDriver|CUDA_ERROR_INSUFFICIENT_DRIVER)
          - (API call is not supported in the installed CUDA driver|cudaErrorCallRequiresNewerDriver)
          - "Insufficient driver: {number}"
          - cuda runtime error (35)
          - CUDA driver version is insufficient
      - strength: likely
        unless: [memory-full]
        says:
          - Possibly insufficient driver version
          - "undefined symbol: cu(GetProcAddress|TensorMapEncodeTiled|DevicePrimaryCtxRelease_v2|LaunchKernelEx|Module)"
          - CUDA driver initialization failed, you might not have a CUDA gpu
          - (NVIDIA|CUDA|GPU) driver{few-words}is (too old|insufficient|outdated)
          - (requires|need) (a |an |)(NVIDIA |CUDA |)driver (version |)(>=|of at least|at least)
          - (CUDA error|CUDA failure|cudaGetDeviceCount returned|cudaGetDevice returned)(:|=|) 35
          - (update|upgrade) your (NVIDIA |GPU |graphics |)driver(s|) (to|by)
          - (NVIDIA|CUDA) driver{few-words}(is older than the minimum|is lower than|is not sufficient|too old)
          - minimum required (NVIDIA |CUDA |)driver
          - (sign of a too old driver|driver is too old|driver version is too old)
          - driver{few-words}does not support (this |the |)CUDA
          - "undefined symbol: (nvmlDevice|cuFuncGet|cuLibrary|cuKernel|cuCtx|cuGraph|cuMem)"
      - strength: possible
        says: [does not give good results for reduction]

  ptx-toolchain-too-new:
    summary: The GPU code comes from a newer CUDA toolkit than the driver can compile.
    fix: Upgrade the driver to the toolkit's CUDA version, or use a build with an older CUDA or with code for this GPU.
    image: native
    signs:
      - strength: fatal
        says:
          - PTX was compiled with an unsupported toolchain
          - (CUDA_ERROR_UNSUPPORTED_PTX_VERSION|cudaErrorUnsupportedPtxVersion)
          - ptxas application ptx input ... Unsupported .version
          - (CUDA error|CUDA failure|cuda runtime error)(:|=|) 222
      - strength: stated
        says: ["Unsupported .version {minor}; current version is"]
        fix: >-
          The ptxas or driver that assembles the PTX is older than the compiler that generated it. Put the ptxas of
          the framework's own CUDA first on PATH, and upgrade the driver to that CUDA version.
      # Drivers before CUDA 11.1 had no error of their own for this.
      - strength: likely
        unless: [card-too-new, card-recent, card-too-old, ptx-is-faulty, tensorflow-kernel]
        says: [CUDA_ERROR_INVALID_PTX, a PTX JIT compilation failed]
