# Causes in the libraries and programs of the operating system. logs/catalog.py describes the fields.
format: 1

causes:
  system-library-unfit:
    summary: The system's own libraries are too old for this build, or one of them is missing.
    fix: >-
      Install the library with the system's package manager.
      `envbuild make -f requirements.txt --apt PACKAGE` puts it in an image.
    signs:
      - strength: fatal
        says: ["version 'GLIBC_{version}' not found"]
        summary: The build needs a newer glibc than this system has.
        fix: >-
          Use an older wheel, or a container with a newer system, such as the Debian 12 of
          `envbuild make -f requirements.txt`. Do not replace the system's glibc.
      - strength: fatal
        says: ["version '(GLIBCXX|CXXABI|GOMP|GCC)_{few-words}' not found"]
        summary: The libstdc++ or GCC run-time library that was loaded is older than the build needs.
        fix: >-
          Upgrade the copy that the line names (in a conda environment, `conda install -c conda-forge libstdcxx-ng`), or
          run in a container with a newer system.
      - strength: fatal
        says: [sndfile library not found, cannot load library 'libsndfile]
        fix: Install libsndfile1. `envbuild make -f requirements.txt --apt libsndfile1` puts it in an image.
      - strength: fatal
        says: [Unable to find zbar shared library]
        fix: Install libzbar0. `envbuild make -f requirements.txt --apt libzbar0` puts it in an image.
      - strength: fatal
        says:
          - PortAudio library not found
          - (failed to find libmagic|MagickWand shared library not found|no library called "cairo)
          - Could not find (lib |)(geos_c|libspatialindex_c)
          - Unable to load (OpenGL|EGL) library
          - Library "GLU" not found
          - Your system has an unsupported version of sqlite3
      - strength: fatal
        says: [Microsoft Visual C++ Redistributable is not installed, Could not find the DLL(s) 'msvcp140]
        fix: Install the current Microsoft Visual C++ Redistributable.
      - strength: fatal
        guess: true
        says: ["No module named '_(bz2|lzma|sqlite3|ctypes|ssl|tkinter)'", the ssl module in Python is not available]
        summary: This Python was built without one of the system libraries that its standard modules need.
        fix: Use a prebuilt Python, or install the library's development package and build Python again.
      - strength: fatal
        guess: true
        says: ['[WinError {number}] ... \torch\lib\(fbgemm|c10|shm|asmjit|torch_python).dll']
        fix: Install the current Microsoft Visual C++ Redistributable. If the error stays, install torch again.
      - strength: fatal
        general: true
        says: library-not-found
        but: {library: gpu-or-framework-library compiled-library}
        lacks: library
        summary: &no-library The library <library> is not installed, or not on the loader path.
        fix: &install-library >-
          Install it with the system's package manager, or put its directory on LD_LIBRARY_PATH (on Windows, PATH).
      - strength: fatal
        general: true
        says: ["<library>: cannot open shared object file"]
        where: {library: whole-library-name}
        but: {library: gpu-or-framework-library compiled-library}
        lacks: library
        summary: *no-library
        fix: *install-library
      - strength: fatal
        general: true
        says: ["<file>: undefined symbol: <symbol>"]
        where: {symbol: system-symbol}
        summary: <file> needs the symbol <symbol>, which the system library that was loaded lacks.
        fix: >-
          Two copies of one library are often mixed. Remove either conda's copy or the system's copy from
          LD_LIBRARY_PATH, or upgrade the older copy.
      - strength: fatal
        general: true
        says:
          - "<library>: version '<version>' not found (required by"
          - "<library>: undefined symbol: ... version (LIBFFI|OPENSSL|LIBTIFF|GLIBC)"
      - strength: likely
        unless: [names-tensorflow]
        says: ["DLL load failed while importing", "DLL load failed:", "OSError: [WinError (126|1114)]"]
        fix: >-
          Install the current Microsoft Visual C++ Redistributable, and install the package again. If it uses the GPU,
          put the DLLs of its CUDA on PATH.
      - strength: likely
        says:
          - cannot allocate memory in static TLS block
          - urllib3 v2(.0|) only supports OpenSSL 1.1.1+ ... ImportError
          - Couldn't find appropriate backend to handle uri
          - (libGL error|MESA-LOADER)(:|) failed to (load driver|open)
      - strength: fatal
        says: ["OMP: Error #15: Initializing"]
        summary: Two copies of the OpenMP library were loaded into one process.
        fix: Take NumPy and the framework from one source, pip or conda, in a new environment.
      - strength: fatal
        says:
          - tesseract is not installed or it's not in your PATH
          - make sure the Graphviz executables are on your system
          - Is poppler installed and in PATH
          - (Bad git executable|Git executable not found)
          - (espeak not installed on your system|No espeak backend found)
          - No ffmpeg exe could be found
          - JAVA_HOME is not set
        summary: &no-program A program that the package starts is not installed, or not on PATH.
        fix: &install-program Install it with the system's package manager; pip does not install it.
      - strength: fatal
        guess: true
        says: program-not-found
        where: {program: program}
        lacks: program
        summary: The program <program> is not installed, or not on PATH.
        fix: *install-program
      - strength: likely
        says:
          - Couldn't find (ffmpeg|ffprobe) or av
          - (ffmpeg|ffprobe|git|git-lfs|java|sox|colmap) (is |was |)not (found|installed)
          - (Could not|Cannot|Unable to) (find|locate) (the |)(ffmpeg|ffprobe|git|java|colmap)
          - _execute_child ... [WinError 2]
          - "CreateProcess( ... [WinError 2]"
        summary: *no-program
        fix: *install-program
