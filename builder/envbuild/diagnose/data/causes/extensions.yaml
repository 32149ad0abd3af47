# Causes in a framework's compiled extensions and companion packages. logs/catalog.py describes the fields.
format: 1

causes:
  extension-built-for-other-torch:
    summary: A compiled add-on was built for another torch release, CUDA build or C++ ABI.
    fix: >-
      Install the add-on's wheel for exactly this torch and CUDA, or build it again with `pip install --no-cache-dir
      --no-build-isolation --no-binary NAME NAME`. Or go back to the torch that it was built for.
      From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image to build it in.
    signs:
      - strength: fatal
        says:
          - "<file>: undefined symbol: {torch-symbol}"
        summary: <file> needs a symbol that this torch lacks. It was built for another release or C++ ABI.
      - strength: fatal
        says:
          - "(undefined symbol|Symbol not found)(:| in flat namespace) (_|){torch-symbol}"
          - "libtorch_cuda_(cu|cpp).so: cannot open shared object file"
          - Detected that PyTorch and torch_(scatter|sparse|cluster|spline_conv) were compiled with different CUDA
      - strength: fatal
        says: ["<file>: undefined symbol: {tensorflow-symbol}", "Symbol not found: _{tensorflow-symbol}"]
        guess: true
        summary: A compiled add-on was built for another TensorFlow release or C++ ABI.
        fix: Install the release of the add-on that was made for this TensorFlow, or compile it again against this one.
      - strength: stated
        says: [xFormers can't load C++/CUDA extensions. xFormers was built for]
      - strength: fatal
        general: true
        says:
          - "DLL load failed while importing <module>: The specified procedure could not be found"
          - "DLL load failed while importing (_C|_ext|flash_attn_2_cuda|_fused|_qattn|exllama|awq_)"
          - "[WinError 127]"
          - "(libtorch|libc10|libtorch_cpu|libtorch_python|libcaffe2).so(.1|): cannot open shared object file"
          - Could not load this library ... (torch|pyg)
          - Could not load libtorchcodec
          - Cannot (find|load) (DGL |)(C++ |)(graphbolt|sparse) (C++ |)library
          - "Could not find module ... torch_(scatter|sparse|cluster|spline_conv)"
      - strength: fatal
        general: true
        says: ["<file>: undefined symbol: <symbol>"]
        but: {symbol: system-symbol}
        when: [names-torch]
        summary: <file> needs the symbol <symbol>, and was built against another version of the library that has it.
      - strength: likely
        says: [xFormers can't load C++/CUDA extensions, "An issue occurred while importing '(torch-|pyg-lib)"]

  symbol-undefined:
    summary: A compiled file needs a symbol that none of the loaded libraries defines.
    fix: >-
      If the file is built from your code, define the symbol, or add its source file or library to the build. Otherwise
      install the build of that package that was made for the installed libraries, or compile it again.
    signs:
      - strength: fatal
        general: true
        says: ["<file>: undefined symbol: <symbol>"]
        but: {symbol: system-symbol}
        unless: [names-torch]
        summary: <file> needs the symbol <symbol>, which none of the loaded libraries defines.

  extension-not-compiled:
    summary: The project was found, but its C++ or CUDA extension was not built, or was built without CUDA.
    fix: >-
      Set CUDA_HOME, and install it again with `pip install --no-build-isolation -v .`, reading the build's output.
      Where no GPU is visible, as in `docker build`, set FORCE_CUDA=1 and TORCH_CUDA_ARCH_LIST too.
      From CUDA 12, `envbuild make -f requirements.txt --gpu --devel` gives an image to build it in.
    signs:
      - strength: fatal
        guess: true
        says:
          - name '(_C|_ext|MSDA|_backend|selective_scan_cuda|causal_conv1d_cuda)' is not defined
          - "Error: (Not|Detectron2 is not) compiled with (GPU|CUDA) support"
          - (nms|RoIAlign|roi_align|deform_conv|DeformConv|DCN|conv) is not compiled with GPU support
          - _impl(:|) implementation for device cuda(:0|) not found
          - (xFormers|apex|This extension|gsplat) (wasn't|was not) (build|built|installed) with (CUDA|--cpp_ext|--cuda_ext)
          - Please compile (the |)(MultiScaleDeformableAttention|CUDA|C++|Cython)
          - Please build Cython components with
          - "'_OpNamespace' '_C' object has no attribute"
          - you are trying to import ... from (its|the) source (directory|tree)
      - strength: stated
        guess: true
        says:
          - Failed to load custom C++ ops. Running on CPU mode Only
          - CUDA extension (is |)not installed
      - strength: fatal
        guess: true
        says:
          - No module named '<module>
        where: {module: compiled-module}
        summary: <module> is a compiled module, and it was not built for this interpreter.
      - strength: fatal
        guess: true
        says: ["cannot import name '<name>' from"]
        where: {name: compiled-module}
        summary: <name> is a compiled module, and it was not built, or a source directory hides the installed one.
      - strength: fatal
        guess: true
        says: ["<library>: cannot open shared object file"]
        where: {library: compiled-library}
        summary: <library> is an extension that the project compiles for itself, and its build did not finish.
      - strength: fatal
        general: true
        says: ["name '<name>' is not defined"]
        where: {name: compiled-module}
        summary: <name> is a compiled module. Its import failed silently, which usually means that it was not built.
      - strength: likely
        says: [Setting up PyTorch plugin ... Failed!, Failed to build CUDA kernels for, cannot import name '_C]

  companion-version-mismatch:
    summary: Two packages that are released as a pair have incompatible versions.
    fix: >-
      Install both in one command, at versions that were released together, and pin them both. `envbuild make -f
      requirements.txt --as-of DATE` picks the versions of both that were current on that date.
    signs:
      - strength: fatal
        says:
          - is used but incompatible. Please install
          - This version of TensorFlow ... requires TensorFlow (version |)>=
          - jaxlib (is |)version ... (requires version|incompatible with jax)
          - Keras requires TensorFlow {minor} or higher
          - Detected that PyTorch and (torchvision|TorchAudio) were compiled with different CUDA
          - (Unexpected|Mismatched) PJRT( plugin|) ... (version|size)
          - requires (torch|torchvision){comparison} ... but found (torch|torchvision)
      - strength: fatal
        guess: true
        says:
          - operator torchvision::nms does not exist
          - Couldn't load custom C++ ops. This can happen if your PyTorch and torchvision
          - No such operator (torchvision|torchaudio|torchtext)
          - partially initialized module 'torchvision' has no attribute 'extension'
          - Another metric with the same name already exists
          - Your currently installed version of Keras is Keras 3, but this is not yet supported
          - (Keras cannot be imported. Check that it is installed|No module named 'tf_keras')
          - module 'tensorflow ... has no attribute '(register_load_context_function|register_call_context_function)
          - JAX plugin ... is not compatible with the installed jaxlib
          - (Please|You should) (install|upgrade|use) (mmcv|mmdet|mmengine|mmcv-full){comparison}
      - strength: fatal
        general: true
        says: name-not-in-module
        where: {module: framework-module, caller: companion}
        summary: <caller> uses <module>.<name>, which the installed <package> lacks. Their versions do not match.
        fix: &match-companion Install the release of <caller> that was made for this <package>, or the reverse, and pin both.
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: framework-submodule, caller: companion}
        summary: <caller> imports <module>, which the installed <package> lacks. Their versions do not match.
        fix: *match-companion
      - strength: likely
        says:
          - Tensorflow Addons supports using Python ops for all Tensorflow versions above
          - You are currently using TensorFlow ... and trying to load a custom op
          - (torchvision|torchaudio|torchtext|tensorflow-text|tf-keras) {version} ... requires (torch|tensorflow) ... but you
          - is incompatible with torch==
          - "(torchvision|torchaudio)/ ... undefined symbol"
      - strength: possible
        says: [Failed to load image Python extension]
