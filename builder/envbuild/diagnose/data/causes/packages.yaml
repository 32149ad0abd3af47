# Causes in Python packages other than the framework. logs/catalog.py describes the fields.
format: 1

causes:
  dependency-version-drift:
    summary: A dependency is too new or too old for the code that uses it.
    fix: >-
      Install the version that the project names, or use the versions that were current when the project was written,
      with `envbuild make -f requirements.txt --as-of DATE`.
    signs:
      - strength: fatal
        guess: true
        says:
          - "undefined symbol: iJIT_"
        fix: MKL 2024.1 dropped a symbol that this torch needs. Run `conda install "mkl<2024.1"`.
      - strength: fatal
        guess: true
        says:
          - module compiled against API version ... but this version of numpy is
          - numpy.(ndarray|ufunc) size changed, may indicate binary incompatibility
          - No module named 'numpy.(_core|exceptions|typing|dtypes)
          - module 'numpy' has no attribute '(dtypes|exceptions|_core)'
        summary: NumPy is older than the one that a package, or a saved file, was made with.
        fix: Upgrade NumPy, or install a release of that package that is as old as this NumPy.
      - strength: fatal
        guess: true
        says:
          - (error in|Error in) ... setup command(:|) (use_2to3|extras_require|install_requires|python_requires|tests_require)
          - "has no attribute 'cython_sources'"
          - "AttributeError: cython_sources"
          - (Cython.Compiler.Errors.CompileError|Error compiling Cython file)
          - canonicalize_version() got an unexpected keyword argument
          - (has invalid metadata|Please use pip<24.1|Invalid dash-separated)
          - Compatibility with CMake < 3.5 has been removed
          - CMake {version} or higher is required
          - (requires rustc|invalid_reference_casting)
          - module 'distutils' has no attribute 'version'
          - No module named 'pip.req'
          - editable mode currently requires a (setup.py|setuptools)
          - (Multiple top-level packages discovered|No module named 'skbuild')
        summary: A build tool (pip, setuptools, Cython, CMake or Rust) is too new or too old for this source release.
        fix: >-
          Prefer a release or a Python that has a wheel. Otherwise install the version of the tool that was current
          when the release came out (often `setuptools<66`, `cython<3` or `pip<24.1`), and build with
          `--no-build-isolation`.
      - strength: fatal
        guess: true
        says:
          - is required for a normal functioning of this module, but found
          - (pkg_resources.|)(Contextual|)VersionConflict(:|) (
          - You have a version of ... that is not compatible with
          - (requires|have|install|use) the latest version of (bitsandbytes|accelerate|transformers|peft|diffusers)
          - but Transformers does not recognize this architecture
          - rope_scaling must be a dictionary with
          - data did not match any variant of untagged enum
          - (Tokenizer class|Processor class) ... does not exist or is not currently imported
          - The 'sklearn' PyPI package is deprecated
          - (PydanticImportError|PydanticUserError|PydanticSchemaGenerationError)
          - "json_schema_to_python_type ... argument of type 'bool' is not iterable"
          - Dataset scripts are no longer supported
          - "Invalid pattern: '**' can only be an entire path component"
          - Loading a dataset cached in a LocalFileSystem is not supported
          - Unsupported (model IR version|ONNX opset version)
          - step( ... (too many|not enough) values to unpack
          - Found an incompatible version of
          - Unexpected key(s) in state_dict(:|) '{path}position_ids
          - (InconsistentVersionWarning|node array from the pickle has an incompatible dtype)
          - Detected (mismatched|incompatible) Protobuf Gencode/Runtime
      - strength: fatal
        guess: true
        says:
          - (requires|require|needs|need) (PyTorch|torch|TensorFlow|JAX) (version |)(>=|of at least|at least)
          - (PyTorch|torch|TensorFlow|JAX) (version |)(>=|>|){version}(+|) (or later |or higher |or newer |or above |)is required
          - (requires|needs) (PyTorch|torch|TensorFlow|JAX) {version} or (later|higher|newer|above)
          - (upgrade|update) (torch|PyTorch) to at least
          - Attempted to read a PyTorch file with version ... but the maximum supported version
          - is a zip archive (did you mean to use torch.jit.load()?)
          - unexpected keyword argument '(weights_only|assign|enable_gqa|use_reentrant|persistent_workers|approximate|indexing|label_smoothing|antialias|mmap)'
        summary: The code needs a later release of the framework than the one that is installed.
        fix: &upgrade-framework >-
          Upgrade the framework, or install a release of the failing package that is as old as the framework.
      - strength: fatal
        general: true
        says: name-not-in-module
        where: {module: growing-module}
        but: {caller: companion, name: removed-name}
        summary: &lacks-name-yet The code uses <module>.<name>, which probably came with a later <package> than this one.
        fix: *upgrade-framework
      - strength: fatal
        general: true
        says: name-not-in-module
        where: {module: framework-module, name: added-name}
        but: {caller: companion}
        summary: *lacks-name-yet
        fix: *upgrade-framework
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: added-module}
        but: {caller: companion}
        summary: The code imports <module>, which probably came with a later <package> than this one.
        fix: *upgrade-framework
      - strength: fatal
        general: true
        says: name-not-in-module
        but: {module: framework-module own-module, owner: project python, name: compiled-module}
        summary: The installed <package> has no <module>.<name>. It is too new or too old for the code that uses it.
        fix: &pin-package >-
          Install the version of <package> that the project names, or use the versions that were current when the
          project was written, with `envbuild make -f requirements.txt --as-of DATE`.
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: submodule}
        but: {module: framework-submodule namespace-submodule own-module generated-module}
        summary: <package> is installed, but this version of it has no <module>.
        fix: *pin-package
      - strength: fatal
        general: true
        says:
          - "(Error|Exception): ... (requires|needs|require) <name>{comparison}"
          - "(Error|Exception): ... <name>{comparison} ... is required"
          - "(Error|Exception): ... (Please|please) (upgrade|downgrade|update) (to |your |the |)<name>"
          - "(Error|Exception): ... (requires|needs) version ... or (newer|later|higher|above)"
      # Before 3.7, Python does not say from which module.
      - strength: fatal
        general: true
        says: ["ImportError: cannot import name '<name>"]
        unless: [import-names-module]
        but: {name: compiled-module}
      - strength: likely
        says: ["from partially initialized module '<module>", "partially initialized module '<module>' has no attribute"]
        but: {caller: project, owner: project}
        summary: <module> and <caller> import each other, which usually means that their versions do not match.
      - strength: likely
        says: signature-differs
        but: {caller: project runner, name: user-hook}
        summary: &call-differs A call to <name> does not match the signature in the installed version.
      - strength: likely
        says: signature-differs
        where: {name: library-callable}
        summary: *call-differs
      - strength: likely
        says: attribute-not-in-object
        but: {name: builtin-type, caller: project runner}
        summary: <caller> uses an attribute that <name> lacks. Two packages probably have mismatched versions.
      - strength: likely
        says: attribute-not-in-object
        where: {name: library-class}
        summary: The installed version of <name> lacks an attribute that the code uses.
      - strength: likely
        says:
          - "'DataFrame' object has no attribute '(append|ix|as_matrix|iteritems)'"
          - "'(Di|Multi|)Graph' object has no attribute '(node|edge|nodes_iter)'"
          - unexpected keyword argument '(version_base|config_name|multichannel|n_iter|use_auth_token|proxies)'
          - cannot be loaded as it does not seem to have any of the loading methods
      - strength: possible
        general: true
        says: ["{exception}Error:"]
        but: {imported: project}
        summary: >-
          <imported> fails while it is being imported. The usual cause is a wrong version of one of its dependencies.
      # With no traceback, a library's class or function cannot be told from the user's own.
      - strength: faint
        general: true
        unless: [other-traceback]
        says: attribute-not-in-object
        but: {name: builtin-type}
      - strength: faint
        general: true
        unless: [other-traceback]
        says: signature-differs
        but: {name: user-hook}
        summary: *call-differs
      - strength: possible
        says: ["(requires|has requirement) ... but you(ll|) have"]
      - strength: possible
        says: [is known to miscompile XLA code, miscompile certain edge cases]
        summary: XLA says that this version of ptxas, CUDA's assembler, can generate incorrect code.
        fix: Put the ptxas of the CUDA release that the message asks for first on PATH (pip has nvidia-cuda-nvcc-cu12).
      - strength: possible
        says: ["cuBLAS{few-words}known issue ... data corruption"]
        summary: The framework says that this version of cuBLAS can corrupt data on this GPU.
        fix: Upgrade cuBLAS to the version that the message names.

  package-not-installed:
    summary: A package is not installed for the Python that runs the program. It may be installed for another Python.
    fix: >-
      Install it with `python -m pip install`, using the same `python` that runs the program. For an image, use
      `envbuild make -f requirements.txt --with PACKAGE`.
    signs:
      - strength: fatal
        guess: true
        says: ["Error: No module named 'pkg_resources'"]
        summary: pkg_resources is missing. It came with setuptools, whose recent releases have dropped it.
        fix: Run `python -m pip install "setuptools<81"`. If a build needs it, add `--no-build-isolation` to that build.
      - strength: fatal
        guess: true
        says:
          - "cannot import name '<name>' from '<module>' (unknown location)"
          - "No module named '<name>'; '<module>' is not a package"
        but: {name: compiled-module}
        summary: What was imported as <module> is a directory or file of that name, and not the installed package.
        fix: Rename your own <package> directory or file, or run from elsewhere. If there is none, install <package> again.
      - strength: fatal
        guess: true
        says: ["module '<module>' has no attribute '(__version__|InferenceSession|imread|Tensor|array|ndarray)'"]
        but: {module: submodule}
        summary: >-
          What was imported as <module> lacks the package's most basic names. The package is shadowed by another file,
          or partly uninstalled.
        fix: Rename any file or directory of your own that is called <module>. If there is none, install it again.
      - strength: possible
        says: ["requires <name>, which is not installed"]
        summary: A package requires <name>, and no distribution of that name is installed.
        fix: Install <name>. If a variant under another name provides it, as tensorflow-cpu does, no action is needed.
      - strength: fatal
        guess: true
        when: [installing]
        says: ["Error: No module named '(torch|numpy|Cython|packaging|wheel|psutil|pybind11|tensorflow|setuptools_rust)'"]
        summary: The package's setup.py imports another package, which pip's isolated build environment lacks.
        fix: Install that package first, then install this one with `pip install --no-build-isolation`.
      - strength: fatal
        general: true
        says: module-not-found
        but: {module: submodule}
        lacks: module
        summary: &absent >-
          <module> is not installed for the Python that runs the program. It may be installed for another Python.
        fix: &install >-
          Install the package that provides <module> with `python -m pip install`, using the same `python` that runs
          the program. For an envbuild image, add the package to the project's requirements.
          If it is the project's own module, install the project or run from its root.
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: namespace-submodule own-module}
        lacks: module
        summary: *absent
        fix: *install
      - strength: fatal
        general: true
        says:
          - "(PackageNotFoundError|DistributionNotFound|DependencyNotInstalled):"
          - No package metadata was found for
          - requires the ... library but it was not found in your environment
          - requires the following packages that were not found in your environment
          - "(Import|ModuleNotFound|Assertion|Runtime|Value)Error: ... (Please install|pip install|is not installed|to be installed|must be installed)"
          - (At least one of TensorFlow 2.0 or PyTorch should be installed|Missing optional dependency)
          - "[E050] Can't find model"
          - "Resource {identifier} not found. Please use the NLTK Downloader"
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: generated-module}
        summary: <module> is generated when the project is installed, and this copy of the project is not installed.
        fix: >-
          Install the project, with `python -m pip install -e .` in its directory, or follow its installation
          instructions.
      - strength: fatal
        general: true
        says: command-not-found
        but: {program: build-tool program driver-program}
        summary: No command <program> is on PATH. Its package is not installed, or its environment is not activated.
        fix: Check the spelling, and activate the environment that has <program>, or install the package that provides it.
      - strength: possible
        unless: [went-on]
        says:
          - "(Warning|Error|Exception|CRITICAL): ... (Please|You need to|You must) install"
          - (package|module|library) ... (is not installed|seems to be not installed)
          - (package|module|library) not installed
          - Error locating target
      - strength: possible
        general: true
        says: ["No module named '<module>"]
        unless: [went-on]
        but: {module: submodule}
        lacks: module
        summary: *absent
        fix: *install
