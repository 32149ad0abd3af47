# Causes of failures to install a package. logs/catalog.py describes the fields.
format: 1

causes:
  tf-native-windows:
    summary: TensorFlow after 2.10 cannot use a GPU on native Windows.
    fix: Run it under WSL2 or in a Linux container, or stay on TensorFlow 2.10 with CUDA 11.2 and cuDNN 8.1.
    image: any
    signs:
      - strength: fatal
        unless: [macos, index-out-of-reach, names-torch]
        says:
          - (requirement|found for) nvidia-nccl-cu1
          - tensorflow[and-cuda] ... depends on nvidia-nccl-cu1
          - nvidia-nccl-cu1 ... (has no wheels with a matching platform|only has wheels for the following platform)
      - strength: fatal
        when: [windows]
        unless: [wsl]
        says:
          - (requirement|found for) nvidia- ... and-cuda
          - Cannot install tensorflow[and-cuda]
          - does not provide the extra 'and-cuda'
          - requirement tensorflow-gpu==2.1(1|2|3|4|5|6)
      - strength: stated
        says: [GPU support is not available on native Windows]
      - strength: likely
        when: [windows]
        unless: [wsl]
        says: ["tensorflow[and-cuda]"]
      - strength: stated
        when: [windows, tensorflow-after-2.10]
        unless: [wsl]
        says: &tensorflow-sees-no-gpu
          - Num GPUs( Available|)(:|) {nothing}
          - GPU(s|) (available|devices|detected)(:|?) {nothing}
          - GPU(s|)(:|) []
          - built(_with_cuda| with CUDA) ... False
          - is_cuda_build(:|,) False
          - "[PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]"
          - list_physical_devices('GPU') ... []
          - GPU (is |)not (available|found|detected)
          - No GPU(s|) (found|detected|available|devices)
          - explicitly assigned to /device:GPU:0 but available devices are
      - strength: likely
        when: [windows]
        unless: [wsl, tensorflow, names-torch, names-jax]
        says: *tensorflow-sees-no-gpu
      # An empty device list with no message from the CUDA loader comes from a build without CUDA.
      - strength: faint
        unless: [wsl, linux, macos, tensorflow]
        says: ["[PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]"]
      - strength: faint
        when: [tensorflow-after-2.10]
        unless: [wsl, linux, macos]
        says: *tensorflow-sees-no-gpu
      - strength: likely
        when: [windows]
        says:
          - The "tensorflow-gpu" package has been removed
          - tensorflow(-|_)gpu-2.12.0.tar.gz

  local-version-needs-index:
    summary: A build such as +cu116 was asked for, but only the framework's own package index has it.
    fix: >-
      Add `--extra-index-url https://download.pytorch.org/whl/cuXXX`, with the same cuXXX as the pin, to the command
      or the requirements file. For jaxlib, add `-f` with JAX's list of CUDA releases.
    image: any
    signs:
      - strength: fatal
        unless: [build-offered]
        says:
          - (satisfies the requirement|No matching distribution found for) (torch|jaxlib){specifier}{build}
          - there is no version of (torch|jaxlib){specifier}{build}
          - depends on (torch|jaxlib){specifier}{build}) which doesn't match
          - Unable to find installation candidates for (torch|jaxlib){specifier}{build}
          - Could not find a version that matches (torch|jaxlib){specifier}{build}
          - (Package|Unable to find) '(torch|jaxlib){specifier}{build}
          - (PackagesNotFoundError|ResolvePackageNotFound) ... (torch|jaxlib){specifier}{build}
          - (torch|jaxlib){specifier}{build}) not found

  no-wheel-for-python:
    summary: The release that was asked for has no wheel for this Python.
    fix: >-
      Use a Python that the release was built for (64-bit; old releases need an old one), or one of the releases
      that the installer lists.
    image: any
    signs:
      - strength: fatal
        unless: [index-out-of-reach, wanted-build]
        says: &pip-finds-no-framework
          - Could not find a version that satisfies the requirement {framework}{own-ending}
          - No matching distribution found for {framework}{own-ending}
          - Unable to find installation candidates for {framework}{own-ending}
          - Could not find a version that matches {framework}{own-ending}
      - strength: fatal
        when: [build-offered]
        says: *pip-finds-no-framework
      - strength: fatal
        says:
          - (has no wheels with|no wheels are available with) a matching Python (ABI|implementation|version)
          - (only has wheels|only found wheels for) ... with the following Python (ABI|implementation) tag
          - .whl is not a supported wheel on this platform
          - "requires a different Python: {version}"
          - requires Python ... but the running Python is
          - "UnsatisfiableError: The following specifications were found to be incompatible with the existing python"
          - specifications were found to be incompatible with the existing python installation
          - (the current|the requested) Python version ... does not satisfy Python
          - doesn't have a source distribution or wheel for the current platform ... You're using CPython
      - strength: likely
        says:
          - "{framework} ... can't be installed because it doesn't have a source distribution or wheel"
          - "{framework} ... (requires|would require) python(_abi|) (>=|=|3)"
          - "(PackagesNotFoundError|ResolvePackageNotFound) ... - {framework}"
          - "{framework} ... (has no wheels|no wheels are available) with a matching"
          - Could not find any downloads that satisfy the requirement {framework}
          - Package {framework} ... not found
          - wheel(s|) as your project's environment does not support the identified abi tags
      - strength: likely
        unless: [conda-conflicts]
        says: ["{framework} ... -> python(=|[version=|3|2|>)"]
      - strength: likely
        unless: [index-out-of-reach, wanted-build]
        says: [require a different python version ... No matching distribution found]
      - strength: fatal
        general: true
        unless: [index-out-of-reach, wanted-build]
        says:
          - Could not find a version that satisfies the requirement <name>
          - No matching distribution found for <name>
          - Unable to find installation candidates for <name>
          - Could not find a version that matches <name>
          - there (is no version|are no versions) of <name>
        summary: The installer found no release of <name> that matches the request, this Python and this platform.
        fix: >-
          Check the name's spelling and the index. If both are right, use a Python that the release was built for, or
          one of the releases that the installer lists.
      - strength: likely
        when: [source-release-failed]
        says:
          - Failed building wheel for <name>
          - Could not build wheels for <name>
          - (Downloading|Using cached) <name>-{version}.(tar.gz|zip) ... (did not run successfully|subprocess-exited-with-error)
        where: {name: wheel-shipping}
        summary: The installer tried to build <name> from source, as it does when a release has no wheel for this Python.
      - strength: likely
        says:
          - (PackagesNotFoundError|ResolvePackageNotFound)
          - does not exist (perhaps a typo or a missing channel)
        summary: conda found no such package or build for this platform in its channels.
        fix: >-
          Add the channel that has the package. A file that was exported on another system names that system's builds:
          remove the build strings, or export it again with `--from-history`.

  platform-unsupported:
    summary: The package does not exist for, or does not work on, this operating system or processor architecture.
    fix: Use a build for this platform if there is one. Otherwise run it on x86-64 Linux, in a container or under WSL2.
    signs:
      - strength: fatal
        says:
          - but is an incompatible architecture (have
          - (mach-o, but wrong architecture|incompatible cpu-subtype)
          - "wrong ELF class: ELFCLASS"
          - no matching manifest for (linux|windows)/
          - Windows not yet supported for torch.compile
          - only supports Linux platform
      - strength: fatal
        guess: true
        says:
          - exec format error
          - is not a valid Win32 application
          - Distributed package doesn't have NCCL built in
          - requested image's platform ... does not match the detected host platform
          - (Windows|macOS|Mac OS|Darwin|aarch64|arm64) is (currently |)not (currently |yet |)supported
          - (is not|not currently|not yet) supported on (Windows|macOS|Mac OS|aarch64|arm64)
          - does not (currently |)support (Windows|macOS)
          - is only (supported|available) on Linux
          - Unsupported (platform|operating system)(:|) (win|darwin|aarch64|arm64)
          - has no wheels with a matching platform tag
          - only has wheels for the following platform
          - No module named '(fcntl|resource|pwd|grp|termios|_curses)'
          - module '(os|signal|socket)' has no attribute '(fork|setsid|getuid|geteuid|uname|sched_getaffinity|SIGKILL|SIGALRM|SIGUSR1|SIGHUP|AF_UNIX)'
          - cannot find context for 'fork
          - cannot instantiate '(Posix|Windows)Path' on your system
          - Unable to pre-compile (async_io|sparse_attn) ... win
          - clang(:|) error(:|) unsupported option '-fopenmp'
          - is not currently (implemented|supported) (for|on) the MPS (device|backend)
      - strength: fatal
        guess: true
        unless: [linux, index-out-of-reach]
        says:
          - "satisfies the requirement (triton|nvidia-nccl|nvidia-cufile|uvloop|tensorflow-text){few-words}(from versions: none)"
          - No matching distribution found for (triton|nvidia-nccl|nvidia-cufile|uvloop)
      - strength: likely
        when: [windows]
        says: ["No module named '(triton|uvloop)'", Cannot find a working triton installation]
        fix: Triton and uvloop are released for Linux. Use WSL2 or a container, or turn off what needs them.

  dependency-conflict:
    summary: No set of versions meets all the requirements.
    fix: >-
      Loosen or remove one of the pins that the installer names, or give the packages separate environments. `envbuild
      make -f requirements.txt --as-of DATE` picks the versions that were current on that date, such as the date of
      the project's last commit.
    signs:
      - strength: fatal
        says:
          - because these package versions have conflicting dependencies
          - ResolutionImpossible
          - (ResolutionTooDeep|resolution-too-deep)
          - Double requirement given
      - strength: fatal
        general: true
        says:
          - The conflict is caused by
          - (requirements are|requirements were) unsatisfiable
          - (depends on|requires) ... (depends on|requires) ... version solving failed
          - UnsatisfiableError
          - (Could not solve for environment specs|Encountered problems while solving)
          - Found conflicts! Looking for incompatible packages
          - Package <name> conflicts for
          - There are incompatible versions in the resolved dependencies
          - is installed but ... is required by
          - strict channel priority may have removed packages required for satisfiability
      # pip installed the packages despite the conflict.
      - strength: possible
        says:
          - This behaviour is the source of the following dependency conflicts
          - (requires|has requirement) ... but you(ll|) have ... which is incompatible
        summary: The installed packages do not meet each other's requirements.

  release-incomplete:
    summary: >-
      The package's source release lacks a file that its own build needs, or its metadata does not match its name.
    fix: Install another release, one that has a wheel, or the project's repository with `pip install git+URL`.
    signs:
      - strength: fatal
        general: true
        when: [installing]
        says:
          - "No such file or directory: '{path}(requirements|README|version.txt|VERSION|LICENSE)"
          - "can't open file '{path}pip-install-"
      - strength: likely
        says:
          - "error: package directory '{path}' does not exist"
          - has inconsistent (version|name)(:|) (expected|filename has)

  requirement-malformed:
    summary: The installer cannot read a requirement, or does not find the file or directory that it was given.
    fix: >-
      Run the command in the project's directory, and check the line that is quoted. cmd.exe takes only double quotation
      marks, and conda's `name=1.0` is `name==1.0` for pip.
    signs:
      - strength: fatal
        general: true
        says:
          - "ERROR: Invalid requirement:"
          - Could not open requirements file
          - "zsh: no matches found: ... ["
          - (EnvironmentFileNotFound|invalid package specification|InvalidVersionSpec)
      - strength: possible
        says: [does not appear to be a Python project]
