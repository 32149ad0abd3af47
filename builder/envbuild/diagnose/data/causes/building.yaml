# Causes of compilation failures, during installation or at run time. logs/catalog.py describes the fields.
format: 1

causes:
  submodule-missing:
    summary: The source was fetched without its git submodules.
    fix: Run `git submodule update --init --recursive`, or clone with `--recursive`. A zip from GitHub has no submodules.
    signs:
      - strength: fatal
        guess: true
        says:
          - (submodules|third_party|thirdparty|third-party|3rdparty|external) ... is not installable
          - (submodules|third_party|thirdparty|third-party|3rdparty) ... does not appear to be a Python project
          - (submodules|third_party|thirdparty|third-party|3rdparty) ... is not a valid editable requirement
          - Invalid requirement(:|) '(./|)submodules
          - does not contain a CMakeLists.txt file
          - add_subdirectory given source ... which is not an existing directory
          - (Did you|forget to|Please|Try to|Try) (run|running)(:|) git submodule update
          - submodule(s|) (is |are |was |were |)(missing|not initialized|not found|not checked out)
      - strength: fatal
        guess: true
        says: header-not-found
        where: {file: vendored-header}
        summary: The build lacks <file>, which projects like this usually keep in a git submodule.
      - strength: likely
        says: [is not installable. Neither 'setup.py' nor 'pyproject.toml' found, is not installable. File 'setup.py' not found]
        fix: If that directory is empty, run `git submodule update --init --recursive`. Otherwise check the path.

  nvcc-torch-mismatch:
    summary: The nvcc that builds the extension has a different CUDA version than torch was built with.
    fix: >-
      Install the CUDA toolkit that `torch.version.cuda` names and point CUDA_HOME at it, or install the torch that was
      built for the CUDA in `nvcc --version`.
      From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image in which they match.
    signs:
      - strength: fatal
        says:
          - The detected CUDA version ... mismatches the version that was used to compile
          - being compiled with a version of Cuda that does not match the version used to compile Pytorch
          - Installed CUDA version ... does not match the version torch was compiled with
          - CUDAMismatchException
      - strength: fatal
        guess: true
        says:
          - is only supported on CUDA {minor} and above
          - CUDA {minor} or (higher|later|above|newer) is required to build
          - "nvcc fatal: Unknown option"
          - "nvcc fatal: Value 'c++(14|17|20)' is not defined"
          - CUDA compiler and CUDA toolkit headers are incompatible
          - Found two conflicting CUDA installs
      - strength: possible
        when: [compiling]
        says: [The detected CUDA version ... has a minor version mismatch, "nvcc fatal: Unsupported gpu architecture"]

  host-compiler-unsupported:
    summary: The C++ compiler's version is not supported by this build.
    fix: >-
      Install a version in the range that the message or the CUDA release names, and choose it with CC, CXX and
      NVCC_PREPEND_FLAGS="-ccbin g++-N". On Windows, install that Visual Studio toolset.
      From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image with nvcc and a compiler that it accepts.
    signs:
      - strength: fatal
        says:
          - unsupported (GNU|clang|Microsoft Visual Studio) version
          - is (greater than the maximum|less than the minimum) required version by CUDA
          - You're trying to build PyTorch with a too old version of GCC
          - "error STL100(0|1|2): Unexpected compiler version"
          - Host compiler targets unsupported OS
          - The version ... of the host compiler ... is not supported
      - strength: fatal
        guess: true
        says:
          - unrecognized command(-| )line option '-std=(c|gnu)++
          - (C++14|C++17|C++20) or later compatible compiler is required
          - You need C++(14|17|20) to compile
          - parameter packs not expanded with
          - requires (at least |)(GCC|g++) (version |)>=
          - "(GCC|g++) version must be (at least|greater)"
          - identifier "(_Float32|_Float64|_Float128|__builtin_ia32_|__builtin_dynamic_object_size)
          - exception specification is incompatible with that of previous function "(cospi|sinpi|rsqrt)
          - "fatal error: (filesystem|optional|variant|string_view|charconv|stdatomic.h): No such file"
          - "internal compiler error: (in |Segmentation)"
          - "nvcc error: 'cudafe++' died with status 0xC0000005"
      - strength: likely
        when: [compiling]
        says:
          - Your compiler ... may be ABI-incompatible with PyTorch
          - Your compiler ... is not compatible with the compiler Pytorch was built with
          - "/include/c++/ ... error:"
          - "/torch/include/(c10|ATen|pybind11)/{path}.h({number}): error:"

  compiler-missing:
    summary: The build needs a compiler or a build tool that is not installed, or not on PATH.
    fix: >-
      Install it (Debian: build-essential; Windows: Visual Studio Build Tools with C++, used from its own prompt). Or
      choose a Python and a release for which there is a wheel, so that nothing has to be built.
    signs:
      - strength: fatal
        says:
          - Failed to find C compiler
          - No working C++ compiler found
          - InvalidCxxCompiler
          - "Compiler: cl is not found"
        summary: Triton and torch.compile build code at run time, and found no C or C++ compiler.
        fix: >-
          Install gcc and g++ where the job runs, or name them in CC and CXX.
          `envbuild make -f requirements.txt --apt g++` puts them in an image.
      - strength: fatal
        says:
          - Microsoft Visual C++ {minor} (or greater |)is required
          - Unable to find vcvarsall.bat
          - Could not find MSVC/GCC/CLANG installation
          - (Cannot find compiler|Could not find|Could not locate a supported Microsoft) (cl.exe|Visual C++ installation)
          - "command 'cl(.exe|)' failed: (None|No such file)"
          - Command '['where', 'cl']' returned non-zero
          - No CMAKE_(C|CXX|Fortran)_COMPILER could be found
          - CMAKE_(C|CXX)_COMPILER not set, after EnableLanguage
          - (could not find any instance of Visual Studio|CMake was unable to find a build program)
          - "Unknown compiler(s): [["
          - no acceptable C compiler found
          - (cannot execute|error trying to exec) 'cc1(plus|)'
          - "xcrun: error: invalid active developer path"
          - linker (cc|link.exe) not found
          - (can't find Rust compiler|Cargo, the Rust package manager, is not installed)
          - Ninja is required to load C++ extensions
          - (CMake must be installed to build|CMake is not installed on your system|Cannot find CMake executable)
          - Problem with the CMake installation, aborting build
          - (no Fortran compiler found|You must have a C compiler)
      - strength: fatal
        says:
          - CUDA_HOME (environment variable is not set|does not exist, unable to compile)
          - No CMAKE_CUDA_COMPILER could be found
          - (No CUDA toolset found|Could not find nvcc|Failed to find nvcc|The nvcc binary could not be located)
          - "No such file or directory: ... bin/nvcc"
          - "bin/nvcc(:|) (not found|No such file)"
        summary: The build needs nvcc, CUDA's compiler, which the driver and the framework's wheels do not include.
        fix: &install-nvcc >-
          Install the CUDA toolkit of the framework's own CUDA version (in Docker, a -devel image) and set CUDA_HOME to
          it, or install a prebuilt wheel.
          From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image with nvcc.
      - strength: fatal
        guess: true
        when: [compiling]
        says: [CUDA Toolkit not found, CUDA_TOOLKIT_ROOT_DIR not found, Could NOT find CUDA(Toolkit|) (missing]
        fix: *install-nvcc
      - strength: fatal
        guess: true
        says: [but nvcc was not found, name 'bare_metal_version' is not defined]
        fix: *install-nvcc
      - strength: fatal
        guess: true
        says: program-not-found
        where: {program: build-tool}
        lacks: program
        summary: The build needs <program>, which is not installed or not on PATH.
      - strength: likely
        says:
          - Error checking compiler version for
          - g++ not (detected|available)
          - "CreateProcess failed: The system cannot find the file"
      - strength: likely
        when: [compiling]
        says: ["error: [WinError 2]"]

  build-files-missing:
    summary: Headers or link libraries are missing during compilation.
    fix: Install the library's development package (-dev or -devel), and build again.
    signs:
      - strength: fatal
        says: header-not-found
        where: {file: cuda-header}
        summary: The build lacks <file>, one of the CUDA toolkit's headers.
        fix: &install-toolkit >-
          Install the whole CUDA toolkit of the framework's own version (in Docker, a -devel image; with conda, the -dev
          packages), and point CUDA_HOME at it.
          From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image with it.
      - strength: fatal
        says: ["cannot find -l{cuda-library}"]
        fix: *install-toolkit
      - strength: fatal
        general: true
        says: header-not-found
        but: {file: removed-header cudnn-header}
        lacks: file
        summary: The compiler does not find the header <file>.
        fix: Install the development package that has <file>, or add its directory to CPATH, and build again.
      - strength: fatal
        general: true
        says:
          - "cannot find -l<library>"
          - "library not found for -l<library>"
          - "LNK(1181|1104): cannot open (input |)file '<library>.lib"
          - "Package <library> was not found in the pkg-config search path"
          - No package '<library>' found
          - CMake Error ... Could NOT find <library> (missing
          - Could not find a package configuration file provided by <library>
          - Dependency <library> not found, tried
        summary: The build does not find the development files of <library>.
        fix: Install that library's development package (-dev or -devel), or add its directory to LIBRARY_PATH.
      - strength: likely
        says:
          - (pg_config executable|mysql_config) not found
          - (No lapack/blas resources found|No BLAS/LAPACK libraries found)
          - The headers or library files could not be found for
          - pkg-config (is required for building|could not find libraries)
          - Command '['/usr/bin/gcc' ... (cuda_utils|main.c) ... returned non-zero
          - -lcuda ... returned non-zero exit status
          - async_io requires the dev libaio
