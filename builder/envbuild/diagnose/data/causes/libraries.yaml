# Causes in the CUDA and cuDNN libraries. logs/catalog.py describes the fields.
format: 1

causes:
  cpu-only-build:
    summary: The installed package was built without CUDA.
    fix: >-
      Uninstall it and install a CUDA build: torch from PyTorch's index for your CUDA, `jax[cuda12]`, or
      `tensorflow[and-cuda]` (`tensorflow-gpu` up to 2.0).
    image: any
    signs:
      - strength: fatal
        says:
          - Torch not compiled with CUDA (enabled|support)
          - PyTorch (is not linked with support for cuda|was compiled without CUDA)
          - Cannot initialize CUDA without ATen_cuda library
          - module 'torch._C' has no attribute '_cuda_
          - Could not run ... with arguments from the 'CUDA' backend
          - Not compiled with (GPU|CUDA) support
          - module 'faiss' has no attribute '(StandardGpuResources|GpuIndex|GpuMultiple|index_cpu_to_gpu)
          - Compile with USE_CUDA=1 to enable GPU usage
          - Cannot use GPU in CPU-only Caffe
          - torch.cuda.FloatTensor not (available|enabled)
          - torch.cuda.{few-words}Tensor not (available|enabled)
          - is a CPU-only build
          - (Please compile with CUDA enabled|GPU is not enabled)
          - Cannot use GPU because you have installed CPU version
          - Tried to instantiate dummy base class (Event|Stream|CUDAGraph|_CudaStreamBase)
      - strength: stated
        says:
          - "backend '(cuda|gpu)': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'"
          - jax ... does not provide the extra 'cuda
          - was compiled without GPU support
          - Specified provider 'CUDAExecutionProvider' is not in available provider names
          - "(Device API|device type) (gpu|cuda) is not enabled"
          - GPU version of Faiss (is |)not (available|installed)
          - (XGBoost version not compiled with GPU support|GPU Tree Learner was not enabled in this build)
          - (CUDA Tree Learner was not enabled|not compiled with GPU offload support)
          - OpenCV ... The library is compiled without CUDA support
          - This CTranslate2 package was not compiled with CUDA support
          - The requested device appears to be a GPU, but CUDA is not enabled
          - not (built|compiled) with CUDA (or ROCm |)support
          - you (have installed|are using) (the |a )CPU(-only|) version of
      - strength: stated
        unless: [jax-plugin-failed]
        says: [a CUDA-enabled jaxlib is not installed]
      - strength: likely
        says:
          - built(_with_cuda| with CUDA) ... False
          - is_cuda_build(:|,) False
          - "CUDA used to build PyTorch: (None|Could not collect)"
          - torch.version.cuda(:|=| is|) None
          - Unknown backend(:|) '(gpu|cuda)'
          - Backend 'cuda' is not in the list of known backends
          - "Could not find registered platform with name: 'cuda'"
          - no platforms that are instances of gpu are present
          - "(libtorch_cuda|libc10_cuda){few-words}so: cannot open shared object file"
          - (CUDA|GPU) (support |)(is |was )not (compiled|built) in
          - (installed|built|compiled) without (CUDA|GPU)
          - (torch|jaxlib){few-words}(is|was) not (built|compiled) with (CUDA|GPU)
          - (CPU-only|CPU only) (build|version|wheel) of (torch|PyTorch|TensorFlow|JAX)
      - strength: likely
        unless: [wanted-build]
        says:
          - torch( version|.__version__|)(:|-|) {version}+cpu
          - pytorch(-|) {version}(-|) py{python}_cpu_
      - strength: possible
        says: ["(_cpu|_impl_|LayerNormKernelImpl)' not implemented for 'Half'"]
        summary: A model in half precision is running on the CPU, which usually means that torch was built without CUDA.
      - strength: faint
        says:
          - No GPU/TPU found, falling back to CPU
          - No CUDA runtime is found
          - Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False
          - Torch is not able to use GPU
          - torch.cuda.is_available() should be True but is False
          - Invalid CUDA '--device ... requested
          - "[PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]"
          - explicitly assigned to /device:GPU:0 but available devices are

  cudnn-version-mismatch:
    summary: The cuDNN that was loaded is older than, or incompatible with, the one that the framework was built for.
    fix: >-
      Install a cuDNN of the same major version and at least the minor that the framework was built for, and take every
      other copy off the loader path (LD_LIBRARY_PATH; on Windows, PATH).
    image: any
    signs:
      - strength: fatal
        says:
          - Loaded runtime CuDNN library ... but source was compiled with
          - cuDNN version (incompatibility|mismatch)
          - (CUDNN_STATUS_VERSION_MISMATCH|CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH)
          - "libcudnn{file}: (undefined symbol|symbol)"
          - "undefined symbol: ... version libcudnn"
          - version libcudnn{file}(' not found| not defined in file)
          - Mixed dnn version
          - Could not load symbol cudnn ... (Error code 127|undefined symbol)
          - entry point{few-words}cudnn ... could not be located
          - PyTorch was compiled against ... but (linked against|found runtime version)
          - "[WinError 127] ... cudnn{file}"
      - strength: stated
        says:
          - Found cuDNN version {number}, but JAX was built against
          - Outdated cuDNN installation found
          - You have an old release of CuDNN
          - installed Paddle is compiled with CUDNN ... but CUDNN version in your machine is
          - cuDNN ... is too old. Update to at least
      - strength: likely
        says:
          - Your cuDNN version is more recent than
          - "undefined symbol: cudnn"
          - Could not find cudnn ... in cudnn DSO
          - (incompatible|wrong|unsupported) (version of |)cuDNN
          - cuDNN compiled{few-words}and runtime{few-words}mismatch
          - cuDNN{few-words}(version mismatch|is incompatible|are incompatible|is too old)
          - (requires|needs|need) cuDNN (version |v|)(>=|at least)
          - cuDNN (version |v|){minor} or (higher|later|newer|above) is required
      # With memory to spare, cuDNN mostly fails to start because it is incompatible with the build or the driver.
      - strength: possible
        when: [memory-free]
        says: [Could not create cudnn handle]
      - strength: possible
        unless: [memory-full]
        says:
          - unable to find an engine to execute this computation
          - DNN library initialization failed
          - CUDNN_STATUS_BAD_PARAM
      - strength: faint
        says: cudnn-did-not-start

  cuda-library-missing:
    summary: A CUDA library of the version that this build needs is not installed, or not on the loader path.
    fix: >-
      Install the CUDA version in the library's name, not the newest, and put its directory on LD_LIBRARY_PATH (on Windows,
      PATH). A link to another version's file does not work.
    image: any
    signs:
      - strength: fatal
        says:
          - "(ImportError:|OSError:|error while loading shared libraries:) lib{cuda-library}{file}: cannot open shared"
          - "(ImportError:|OSError:) libcupti{file}: cannot open shared"
          - "ImportError: Could not find '{cuda-library}{file}'"
          - lib{cuda-library}{file} not found in the system path
          - "Library not loaded: @rpath/lib{cuda-library}"
          - CuPy failed to load
          - "nvrtc: error: failed to open (lib|)nvrtc-builtins"
          - Library (lib|){cuda-library}{file} is not found or cannot be loaded
      - strength: fatal
        guess: true
        says:
          - CUDA Setup failed despite GPU being available
          - "CUDA SETUP: (WARNING! libcudart.so not found|PROBLEM: The main issue seems to be that the main CUDA runtime)"
          - "libbitsandbytes_cpu.so: undefined symbol: c"
          - "Failed to load library ... onnxruntime_providers_cuda ... lib{cuda-library}"
          - LoadLibrary failed with error 126 ... onnxruntime_providers_(cuda|tensorrt)
          - "(ImportError:|OSError:|error while loading shared libraries:) libnv(infer|onnxparser|parsers)"
      - strength: fatal
        says: ["Could not load library libcudnn{file}. Error: libcuda.so: cannot open"]
        fix: cuDNN opens libcuda.so by that name. Put its directory on LD_LIBRARY_PATH; under WSL2 it is /usr/lib/wsl/lib.
      - strength: stated
        unless: [gpu-works]
        says: &cuda-library-not-opened
          - (Could not load dynamic library|Could not dlopen library|Couldn't open CUDA library) (lib|){cuda-library}
          - "lib{cuda-library}{file}: cannot open shared object file"
          - (Could not load|Could not locate|Failed to load|Error loading|Could not find module)( library|) (lib|){cuda-library}{file}
          - "{cuda-library}{file} (not found|was not found|is missing)"
          - "[WinError 126] ... {cuda-library}{file}"
          - WinDLL(build_info.cudart_dll_name)
          - Unable to load (cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuPTI|CUDA). Is it installed?
          - The (cuBLAS|cuFFT|cuSOLVER|cuSPARSE|CUDA runtime) library was not found
          - lib{cuda-library}{file} => not found
      - strength: stated
        says:
          - Found (CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuPTI) version {number}, but JAX was built against
          - Outdated (CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuPTI) installation found
          - "lib(cublas|cublasLt|cudart|cusparse|cusolver|cupti){file}: (undefined symbol|symbol|version)"
          - "undefined symbol: ... version lib(cublas|cublasLt|cudart|cusparse|cusolver|cupti)"
          - version lib{cuda-library}{file} not (defined in file|found)
          - "undefined symbol: (cublas|cusparse|cusolver|cufft|nccl|cupti|cudaGraph|__cuda)"
        fix: >-
          Another CUDA's library is loaded in place of the one that this build needs. Take it off LD_LIBRARY_PATH, or
          install the CUDA version that the build names.
      - strength: likely
        unless: [gpu-works]
        says:
          - Cannot dlopen some GPU libraries
          - Could not find cuda drivers on your machine
          - nvcc compiler not found on $PATH
          - (GpuArrayException|gpuarray) ... Error loading library
        fix: >-
          Install the CUDA and cuDNN that this release was built for, and put their directories on LD_LIBRARY_PATH
          (for pip's CUDA, each site-packages/nvidia/*/lib). TF_CPP_MAX_VLOG_LEVEL=3 makes TensorFlow name the missing
          library.
      - strength: possible
        says:
          - (Could not load dynamic library|Could not dlopen library|Couldn't open CUDA library) (lib|)cupti
          - CUPTI could not be loaded
        fix: Only the profiler needs CUPTI. To profile, put CUDA's extras/CUPTI/lib64 on LD_LIBRARY_PATH (on Windows, PATH).
      - strength: possible
        says: *cuda-library-not-opened
      - strength: possible
        says:
          - (Could not find|Cannot find|Couldn't find|Unable to find|Unable to load|Failed to load) (lib|){cuda-library}
          - lib{cuda-library}{few-words}(not found|could not be found|cannot be found)
          - Could NOT find CUDA(Toolkit|) (missing
          - (CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuRAND|NVRTC|NCCL) (runtime |)(library|libraries) (is |was |were |)(not found|missing|could not be)
          - (Could not|Cannot|Couldn't|Unable to|Failed to) (find|load|locate) (the |)CUDA (runtime|librar|toolkit|installation)
          - Required library version not found
          - No module named 'nvidia.(cublas|cuda_runtime|cuda_nvrtc)
          - (Ignore above cudart dlerror|CUDA_HOME environment variable is not set)
          - "Registered devices: [CPU(|, XLA_CPU)] ... device='GPU'"
          - Skipping registering GPU devices
          - "(nvcc: not found|nvcc: command not found|CUDA toolkit not found|CUDA_TOOLKIT_ROOT_DIR not found)"
          - "cuda(_runtime|_runtime_api|).h: No such file or directory"
          - "cannot find -l{cuda-library}"
          - Failed to (create|load) ... (CUDAExecutionProvider|onnxruntime_providers_cuda)
      - strength: possible
        unless: [other-traceback]
        says: &dll-load-failed ["DLL load failed ... The specified module could not be found"]
        fix: &which-dll >-
          tensorflow-gpu up to 2.0 needs the DLLs of its own CUDA and cuDNN on PATH. From 2.1 this message more often
          means that the Microsoft Visual C++ Redistributable is missing.
      - strength: possible
        when: [names-tensorflow]
        says: *dll-load-failed
        fix: *which-dll

  cudnn-missing:
    summary: cuDNN, in the major version that this build needs, is not installed or not on the loader path.
    fix: >-
      Install the cuDNN major version in the file's name, built for your CUDA, and put its directory on LD_LIBRARY_PATH
      (on Windows, PATH). A link to another version's file does not work.
    image: any
    signs:
      - strength: fatal
        says: [Could not locate zlibwapi.dll]
        fix: cuDNN 8.3 to 8.9 cannot load without zlib. Put a 64-bit zlibwapi.dll on PATH.
      - strength: fatal
        unless: [cudnn-lacks-other-library]
        says:
          - "(ImportError:|OSError:|error while loading shared libraries:) libcudnn{file}: cannot open shared"
          - "ImportError: Could not find 'cudnn{file}'"
          - Could not (load library|locate) (lib|)cudnn{file}
          - Unable to load any of {libcudnn
          - Invalid handle. Cannot load symbol cudnn
          - "cudnn(_version|).h(:|) No such file or directory"
          - "Library not loaded: @rpath/libcudnn"
          - Unable to load cuDNN DSO
          - Could not find cudnnCreate in cudnn DSO
      - strength: stated
        unless: [cudnn-lacks-other-library]
        says:
          - (Could not load dynamic library|Could not dlopen library|Couldn't open CUDA library) (lib|)cudnn
          - "libcudnn{file}: cannot open shared object file"
          - cudnn{file} (not found|was not found|is missing|=> not found)
          - "[WinError 126] ... cudnn{file}"
          - WinDLL(build_info.cudnn_dll_name)
          - Unable to load cuDNN. Is it installed?
          - (Could not load cudnn library|cannot find -lcudnn|The cuDNN library was not found|cuDNN is not enabled)
          - (Can not|cannot) compile with cuDNN
          - Cannot load cudnn shared library
          - (Could not find any|Cannot find) (cudnn.h|libcudnn|cudnn_version.h)
          - Could NOT find CUDNN
          - CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED
      - strength: likely
        says:
          - cuDNN (is |)not available
          - cudnn{few-words}(not found in|is not installed|could not be found|cannot be found|library not found)
          - (Could not find|Cannot find|Couldn't find|Unable to find|Unable to load|Failed to load) (the |lib|)cudnn
          - libcudnn{file}{few-words}(No such file|not found)
          - (No module named 'nvidia.cudnn'|cudnn is not found|cuDNN is required)
          - Invalid path to cuDNN
          - You enabled cuDNN, but we aren't able to use it
          - cuDNN (is |)(not installed|missing)
          - CUDNN_(LIBRARY|INCLUDE_DIR)-NOTFOUND
      - strength: possible
        says: [DNN library is not found]
