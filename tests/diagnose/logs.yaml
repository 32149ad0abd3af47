# Short logs written in the programs' wording, under the cause that must come first. Model-labelled.
container-toolkit-missing:
  - 'Error response from daemon: could not select device driver "nvidia" with capabilities: [[gpu]]'
  - "docker: Error response from daemon: Unknown runtime specified nvidia."
  - "Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all"
  - 'exec: "nvidia-container-runtime-hook": executable file not found in $PATH'
  - "Error response from daemon: AMD CDI spec not found"
  - "Error: OCI runtime \"nvidia\" not found"
  - "error looking up volume plugin nvidia-docker: plugin \"nvidia-docker\" not found"
image-needs-newer-driver:
  - "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4, please update your driver"
  - "nvidia-container-cli: requirement error: unsatisfied condition: brand = tesla"
  - "ERROR: This container was built for NVIDIA Driver Release 530.30 or later, but version 470.82 was detected and compatibility mode is UNAVAILABLE."
tf-native-windows:
  - "ERROR: No matching distribution found for nvidia-nccl-cu12==2.21.5; extra == \"and-cuda\""
  - "WARNING:tensorflow:TensorFlow GPU support is not available on native Windows for TensorFlow >= 2.11."
  - |
    Python 3.10.11 [MSC v.1929 64 bit (AMD64)] on win32
    TensorFlow version: 2.15.0
    Num GPUs Available:  0
  - |
    C:\Users\me> python gpus.py
    TensorFlow version: 2.14.0
    No GPU found
  - |
    C:\Users\me> pip install tensorflow-gpu
    Using cached tensorflow-gpu-2.12.0.tar.gz
  - |
    C:\Users\me> pip install tensorflow-gpu==2.11.0
    ERROR: Could not find a version that satisfies the requirement tensorflow-gpu==2.11.0
local-version-needs-index:
  - "ERROR: Could not find a version that satisfies the requirement torchvision==0.10.0+cu111 (from versions: 0.9.1, 0.10.0)"
  - "Because there is no version of torch==2.1.2+cu121 and you require torch==2.1.2+cu121, we can conclude that"
  - "ERROR: No matching distribution found for jaxlib==0.4.7+cuda11.cudnn86"
  - "Because trainer depends on torch (1.9.0+cu111) which doesn't match any versions, version solving failed."
no-wheel-for-python:
  - |
    ERROR: Failed building wheel for lxml
  - "ERROR: Could not find a version that satisfies the requirement tensorflow (from versions: none)"
  - "ERROR: Could not find a version that satisfies the requirement torch==1.7.1+cu110 (from versions: 1.11.0, 1.11.0+cu113, 1.12.0+cu110)"
  - |
    Looking in links: https://download.pytorch.org/whl/torch_stable.html
    ERROR: No matching distribution found for torch==1.8.1+cu111
  - "Because torch==1.12.1 has no wheels with a matching Python ABI tag (e.g., `cp312`) and you require torch==1.12.1"
  - "ERROR: tensorflow_gpu-1.14.0-cp36-cp36m-manylinux1_x86_64.whl is not a supported wheel on this platform."
  - |
    UnsatisfiableError: The following specifications were found
    to be incompatible with the existing python installation in your environment:
      - tensorflow-gpu=1.15 -> python[version='2.7.*|3.6.*|3.7.*']
  - "ERROR: No matching distribution found for reqeusts"
cpu-lacks-avx:
  - "Illegal instruction (core dumped)"
  - "[1]    812 illegal hardware instruction  python train.py"
  - "Process finished with exit code 132 (interrupted by signal 4: SIGILL)"
  - "RuntimeError: This version of jaxlib was built using AVX instructions, which your CPU and/or operating system do not support."
  - "ImportError: DLL load failed while importing _pywrap_tensorflow_internal: A dynamic link library (DLL) initialization routine failed."
protobuf-too-new:
  - "TypeError: Descriptors cannot be created directly."
  - |
    W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file
    TypeError: Descriptors cannot not be created directly.
  - "AttributeError: 'google._upb._message.FieldDescriptor' object has no attribute '_default_constructor'"
numpy-too-new:
  - "AttributeError: _ARRAY_API not found"
  - "AttributeError: module 'numpy' has no attribute 'object'."
  - "AttributeError: `np.complex_` was removed in the NumPy 2.0 release. Use `np.complex128` instead."
  - "NotImplementedError: Cannot convert a symbolic Tensor (gru/strided_slice:0) to a numpy array."
  - "AttributeError: module 'numpy.distutils.__config__' has no attribute 'blas_opt_info'"
  - "AttributeError: module 'numpy' has no attribute 'bool8'"
  - "ImportError: cannot import name '_validate_lengths' from 'numpy.lib.arraypad'"
  - "ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88 from PyObject"
h5py-too-new:
  - |
    File "keras/saving/hdf5_format.py", line 176, in load_model_from_hdf5
    AttributeError: 'str' object has no attribute 'decode'
nvjitlink-mismatch:
  - "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12"
  - "libcusparse.so.12: symbol __nvJitLinkComplete_12_4 version libnvJitLink.so.12 not defined in file libnvJitLink.so.12"
  - "undefined symbol: _nvJitLinkCreate_12_8"
driver-library-mismatch:
  - "ImportError: libnvidia-fatbinaryloader.so.390.48: cannot open shared object file"
  - "Failed to initialize NVML: Driver/library version mismatch"
  - "nvidia-container-cli: initialization error: nvml error: driver/library version mismatch: unknown."
  - "Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda driver combination"
  - |
    failed call to cuInit: CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: forward compatibility was attempted on non supported HW
    hostname: workstation
    kernel version 535.54.3 does not match DSO version 535.86.5 -- cannot find working devices in this configuration
forward-compat-unsupported:
  - "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorCompatNotSupportedOnDevice"
  - |
    failed call to cuInit: CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: forward compatibility was attempted on non supported HW
    hostname: 3f9a1c07be52
    kernel version 470.82.0 does not match DSO version 520.61.5 -- cannot find working devices in this configuration
container-without-gpu:
  - "RuntimeError: Found no NVIDIA driver on your system."
  - "WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available."
  - "Could not load dynamic library 'libcuda.so.1'; dlerror: libcuda.so.1: cannot open shared object file; LD_LIBRARY_PATH: /usr/local/nvidia/lib"
  - |
    root@3f9a1c07be52:/# python train.py
    RuntimeError: Found no NVIDIA driver on your system.
  - |
    libcuda reported version is: Not found: was unable to find libcuda.so DSO loaded into this program
    kernel reported version is: 450.80.2
    dlerror: libcuda.so.1: cannot open shared object file: No such file or directory
  - "Failed to initialize NVML: Unknown Error"
  - "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"
  - "cuda_diagnostics.cc:161] no NVIDIA GPU device is present: /dev/nvidia0 does not exist"
  - "failed call to cuInit: CUresult(-1)"
driver-not-loaded:
  - |
    File "/home/me/env/lib/python3.9/site-packages/torch/cuda/__init__.py", line 229
    RuntimeError: Found no NVIDIA driver on your system.
  - "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
  - "nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown."
  - "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"
  - |
    File "/home/me/env/lib/python3.6/imp.py", line 343, in load_dynamic
    ImportError: libcuda.so.1: cannot open shared object file: No such file or directory
  - "Could not load dynamic library 'nvcuda.dll'; dlerror: nvcuda.dll not found"
  - |
    Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file
    failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected
    kernel driver does not appear to be running on this host (laptop): /proc/driver/nvidia/version does not exist
  - "ERROR: The kernel module failed to load, because it was not signed by a key that is trusted"
  - "UserWarning: cudaGetDeviceCount() returned cudaErrorNotSupported, likely running on CPU machine"
driver-too-old:
  - "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 10020)."
  - "InternalError: cudaGetDevice() failed. Status: CUDA driver version is insufficient for CUDA runtime version"
  - |
    Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED
    Possibly insufficient driver version: 384.130.0
    UnknownError: Failed to get convolution algorithm.
  - "RuntimeError: ('Error creating cudnn handle. This can be a sign of a too old driver.', 1)"
ptx-toolchain-too-new:
  - "failed to load PTX text as a module: CUDA_ERROR_UNSUPPORTED_PTX_VERSION"
  - "ptxas application ptx input, line 9; fatal   : Unsupported .version 8.2; current version is '8.0'"
  - "CUDADriverError: CUDA_ERROR_INVALID_PTX: a PTX JIT compilation failed"
gpu-too-old:
  - "GTX 1070 with CUDA capability sm_61 is not compatible with the current PyTorch installation. The current PyTorch install supports CUDA capabilities sm_50 sm_70 sm_80."
  - "RuntimeError: this kernel requires CUDA compute capability 7.0 or higher"
  - |
    NVIDIA GeForce GTX 1070 with CUDA capability sm_61 is not compatible with the current PyTorch installation.
    The current PyTorch install supports CUDA capabilities sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120.
    RuntimeError: CUDA error: no kernel image is available for execution on the device
  - "Found GPU0 Quadro P2000 which is of cuda capability 6.1. Minimum and Maximum cuda capability supported by this version of PyTorch is (7.0) - (12.0)"
  - |
    Found GPU0 Tesla V100 which is of compute capability (CC) 7.0.
    - 7.5 which supports hardware CC >=7.5,<8.0
  - "RuntimeError: cuDNN version 91900 is not compatible with devices with SM < 7.5."
  - "nvcc fatal   : Unsupported gpu architecture 'compute_20'"
  - |
    Using Tesla K40m
    RuntimeError: CUDA error: no kernel image is available for execution on the device
  - "Can not use cuDNN on context None: Device not supported"
  - "card: GTX 780 is too old for these binaries: they carry sm_50 to sm_90"
  - "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED_CUDART"
gpu-too-new:
  - |
    NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.
    The current PyTorch install supports CUDA capabilities sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90.
  - "Found GPU0 RTX 5070 which is of cuda capability 12.0. Minimum and Maximum cuda capability supported by this version of PyTorch is (5.0) - (9.0)"
  - "nvcc fatal   : Unsupported gpu architecture 'compute_86'"
  - "RuntimeError: nvrtc: error: invalid value for --gpu-architecture (-arch)"
  - |
    TensorFlow was not built with CUDA kernel binaries compatible with compute capability 12.0. CUDA kernels will be jit-compiled from PTX
    'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'
  - |
    Successfully opened dynamic library libcublas.so.10.0
    Created TensorFlow device (/device:GPU:0 with 9000 MB memory) -> physical GPU (name: GeForce RTX 3080, compute capability: 8.6)
    InternalError: Blas GEMM launch failed : a.shape=(32, 64)
  - "card: RTX 5090 is too new for these binaries: they carry sm_50 to sm_90"
  - |
    Falling back to the CUDA driver for PTX compilation; ptxas does not support CC 9.0
    failed to get PTX kernel "fusion" from module: CUDA_ERROR_NOT_FOUND
  - |
    Using gpu device 0: GeForce RTX 3060
    Exception: The nvidia driver version installed with this OS does not give good results for reduction.
  - "nvlink fatal   : Value 'sm_90a' is not defined for option 'arch'"
  - "Using NVIDIA GeForce RTX 4090\nRuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR"
  - "ptxas fatal : Program with .target 'sm_90a' cannot be compiled to future architecture"
cpu-only-build:
  - "Unable to initialize backend 'cuda': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'"
  - "AssertionError: Torch not compiled with CUDA enabled"
  - "An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to cpu."
  - "PyTorch version: 2.3.1+cpu"
  - "torch 2.4.0 is a CPU-only build, not compiled with CUDA enabled"
  - "UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names."
cudnn-version-mismatch:
  - "cuDNN compiled (7605) and runtime (7301) versions mismatch"
  - |
    Loaded runtime CuDNN library: 7102 (compatibility version 7100) but source was compiled with 7004.
    Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR
  - "RuntimeError: cuDNN version incompatibility: PyTorch was compiled  against (8, 9, 2) but found runtime version (8, 5, 0)."
  - "CUDA backend failed to initialize: Found cuDNN version 8700, but JAX was built against version 8904, which is newer."
  - "Could not load library libcudnn_cnn_train.so.8. Error: /usr/lib/libcudnn_cnn_train.so.8: undefined symbol: _ZN5cudnn3cnn"
  - "Exception: Mixed dnn version. The header is version 5110 while the library is version 7005."
  - |
    Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR
    Memory usage: 9000000000 bytes free, 12000000000 bytes total.
  - "XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed. Look at the errors above"
cuda-library-missing:
  - |
    RuntimeError: Unable to load cuBLAS. Is it installed?
    An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed.
  - "ImportError: libcusolver.so.9.0: cannot open shared object file: No such file or directory"
  - "ImportError: Could not find 'cudart64_90.dll'. TensorFlow requires that this DLL be installed in a directory that is named in your %PATH%"
  - "ValueError: libcublas.so.*[0-9] not found in the system path ['/app']"
  - "RuntimeError: CuPy failed to load libnvrtc.so.12: OSError: libnvrtc.so.12: cannot open shared object file"
  - "Could not load library libcudnn_cnn_infer.so.8. Error: libnvrtc.so: cannot open shared object file"
  - |
    TF-TRT Warning: Could not find TensorRT
    Cannot dlopen some GPU libraries. Please make sure the missing libraries mentioned above are installed properly
  - |
    Could not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8: cannot open shared object file
    Could not load dynamic library 'libcublas.so.11'; dlerror: libcublas.so.11: cannot open shared object file
  - "RuntimeError: cuBLAS library not found"
  - "Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: cannot open shared object file"
  - |
    No OpKernel was registered to support Op 'CudnnRNN'
    Registered devices: [CPU, XLA_CPU]
    Registered kernels: device='GPU'; T in [DT_FLOAT]
cudnn-missing:
  - "Check failed: s.ok() could not find cudnnCreate in cudnn DSO"
  - |
    Successfully opened dynamic library cudart64_110.dll
    Could not load dynamic library 'cudnn64_8.dll'; dlerror: cudnn64_8.dll not found
    Cannot dlopen some GPU libraries.
  - "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}"
  - "CUDA backend failed to initialize: Unable to load cuDNN. Is it installed?"
  - "/tmp/try_flags.c:4:19: fatal error: cudnn.h: No such file or directory"
  - "Could not locate zlibwapi.dll. Please make sure it is in your library path!"
  - "XlaRuntimeError: UNIMPLEMENTED: DNN library is not found."
  - |
    ctypes.WinDLL(build_info.cudnn_dll_name)
    OSError: [WinError 126] Das angegebene Modul wurde nicht gefunden
  - "Failed to load library libonnxruntime_providers_cuda.so with error: libcudnn.so.9: cannot open shared object file"
shm-too-small:
  - "ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm)."
  - "RuntimeError: unable to write to file </torch_61_2954>: No space left on device (28)"
  - "OSError: [Errno 28] No space left on device: '/psm_1f2e'"
gpu-out-of-memory:
  - "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
  - "ResourceExhaustedError: OOM when allocating tensor with shape[64,256,56,56]"
  - "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4294967296 bytes."
  - |
    failed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED
    InternalError: Blas GEMM launch failed : a.shape=(32, 64)
  - |
    Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED
    Memory usage: 8126464 bytes free, 8589934592 bytes total.
    Possibly insufficient driver version: 525.60.13
  - "XlaRuntimeError: UNKNOWN: Failed to determine best cudnn convolution algorithm for: %conv"
  - |
    failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED
    InternalError: Blas GEMM launch failed : a.shape=(32, 64)
  - "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable"
libdevice-missing:
  - "InternalError: libdevice not found at ./libdevice.10.bc [Op:__inference__update_step_xla_412]"
ptxas-missing:
  - "XlaRuntimeError: NOT_FOUND: Couldn't find a suitable version of ptxas."
  - |
    Internal: Failed to launch ptxas
    Relying on driver to perform ptx compilation. This message will be only logged once.
  - "E tensorflow/core/platform/windows/subprocess.cc:283] Call to CreateProcess failed. Error code: 2"
ptx-jit-slow:
  - |
    Successfully opened dynamic library libcudart.so.10.1
    name: A100 computeCapability: 8.0
  - "TensorFlow was not built with CUDA kernel binaries compatible with compute capability 9.0. CUDA kernels will be jit-compiled from PTX"
  - "Falling back to the CUDA driver for PTX compilation; ptxas does not support CC 9.0"
container-toolkit-broken:
  - "nvidia-container-cli: initialization error: driver rpc error: timed out"
  - "nvidia-container-cli: mount error: file creation failed: libnvidia-ml.so.1: file exists"
  - |
    failed to parse CDI Spec "/etc/cdi/nvidia.yaml": json: unknown field "additionalGids"
    Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all
submodule-missing:
  - "ERROR: Directory 'third_party/raster' is not installable. Neither 'setup.py' nor 'pyproject.toml' found."
  - "draw.cu:4:10: fatal error: glm/glm.hpp: No such file or directory"
nvcc-torch-mismatch:
  - "The detected CUDA version (12.4) mismatches the version that was used to compile PyTorch (11.8)."
  - "nvcc fatal   : Unknown option '-generate-dependencies-with-compile'"
host-compiler-unsupported:
  - "host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported!"
  - "g++: error: unrecognized command line option '-std=c++17'"
compiler-missing:
  - |
    running build_ext
    error: [WinError 2] The system cannot find the file specified
  - "RuntimeError: Failed to find C compiler. Please specify via CC environment variable."
  - "error: command 'gcc' failed: No such file or directory"
  - "OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root."
build-files-missing:
  - "/usr/bin/ld: cannot find -lcufft"
  - "/usr/bin/ld: cannot find -lsnappy: No such file or directory"
  - "wrap.c:2:10: fatal error: Python.h: No such file or directory"
  - "ops.cpp(7): fatal error C1083: Cannot open include file: 'cuda_runtime.h': No such file or directory"
platform-unsupported:
  - "exec /usr/bin/python3: exec format error"
  - "ModuleNotFoundError: No module named 'fcntl'"
dependency-conflict:
  - |
    error: six 1.16.0 is installed but six<1.13 is required by {'quux'}
  - "ERROR: Cannot install torch==2.6.0 and xformers==0.0.27 because these package versions have conflicting dependencies."
  - "Package numpy conflicts for:\npytorch=1.2 -> python[version='>=3.7,<3.8.0a0'] -> numpy"
extension-built-for-other-torch:
  - "OSError: /env/lib/python3.11/site-packages/torchtext/lib/libtorchtext.so: undefined symbol: _ZN5torch3jit4pushEv"
  - "xFormers can't load C++/CUDA extensions. xFormers was built for: PyTorch 2.1.0+cu121 (you have 2.3.0+cu121)"
symbol-undefined:
  - "ImportError: /env/lib/python3.11/site-packages/scorer/_fast.so: undefined symbol: fast_sum"
extension-not-compiled:
  - |
    NameError: name 'quux_cuda' is not defined
  - "ModuleNotFoundError: No module named 'pointops._ext'"
  - "ImportError: cannot import name '_C' from 'boxes' (/home/me/boxes/__init__.py)"
  - "ImportError: warp_cuda.so: cannot open shared object file: No such file or directory"
  - "NameError: name '_C' is not defined"
companion-version-mismatch:
  - "ImportError: This version of TensorFlow Probability requires TensorFlow version >= 2.18; Detected an installation of version 2.9.3."
  - "RuntimeError: operator torchvision::nms does not exist"
  - |
    File "/env/lib/python3.11/site-packages/flax/core/meta.py", line 8, in <module>
    AttributeError: module 'jax' has no attribute 'linear_util'
host-resources-exhausted:
  - "ResourceExhaustedError: OOM when allocating tensor with shape[9000,9000] on /device:CPU:0 by allocator cpu"
  - "ERROR: Could not install packages due to an OSError: [Errno 28] No space left on device"
permission-denied:
  - "OSError: [Errno 30] Read-only file system: '/.cache'"
  - "tensorflow.python.framework.errors_impl.PermissionDeniedError: out; Read-only file system"
  - "OSError: [Errno 30] Read-only file system: 'checkpoints'"
  - "KeyError: 'getpwuid(): uid not found: 1234'"
download-failed:
  - |
    Could not fetch URL https://mirror.example/simple/torch/: connection refused
    ERROR: No matching distribution found for torch
  - "ERROR: Wheel 'torch' located at /tmp/torch-2.6.0-py3-none-any.whl is invalid."
  - "ProtocolError: ('Connection broken: ConnectionResetError(104, 'Connection reset by peer')"
  - "E: Failed to fetch http://mirror.example/pool/libsm6.deb  429  Too Many Requests"
python-unsupported:
  - |
    File "/tmp/build/quux/setup.py", line 9
    SyntaxError: invalid syntax
  - "RuntimeError: Dynamo is not supported on Python 3.12+"
  - "RuntimeError: Python 3.11+ not yet supported for torch.compile"
  - "ImportError: cannot import name 'Self' from 'typing' (/usr/lib/python3.9/typing.py)"
  - "ModuleNotFoundError: No module named 'imp'"
  - "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"
system-library-unfit:
  - "ImportError: libSM.so.6: cannot open shared object file: No such file or directory"
  - "ImportError: /lib64/libc.so.6: version `GLIBC_2.28' not found"
  - "OSError: sndfile library not found"
  - "ImportError: Unable to find zbar shared library"
  - "FileNotFoundError: [Errno 2] No such file or directory: 'ffprobe'"
code-for-older-framework:
  - |
    op.cu(9): error: namespace "at" has no member "quux"
  - "ModuleNotFoundError: No module named 'tensorflow.contrib'"
  - "ModuleNotFoundError: No module named 'torch._six'"
  - |
    File "/home/me/app/model.py", line 8, in <module>
    AttributeError: module 'jax' has no attribute 'linear_util'
dependency-version-drift:
  - |
    File "/env/lib/python3.11/site-packages/quux/patch.py", line 4, in <module>
    KeyError: 'hooks'
  - "ImportError: cannot import name 'soft_unicode' from 'markupsafe' (/env/lib/python3.9/site-packages/markupsafe/__init__.py)"
  - "ModuleNotFoundError: No module named 'scipy.misc.pilutil'"
  - "AttributeError: module 'torch' has no attribute 'compile'"
  - "TypeError: main() got an unexpected keyword argument 'version_base'"
  - |
    File "/env/lib/python3.11/site-packages/peft/tuner.py", line 8, in wrap
    TypeError: dispatch() got an unexpected keyword argument 'offload'
  - "AttributeError: 'FreeTypeFont' object has no attribute 'getsize'"
  - "Invoking ptxas with version 12.5.82. CUDA versions 12.x.y up to and including 12.6.2 miscompile certain edge cases"
  - "cuBLAS < 13.2 (120901 found) has a known issue where kernels free buffers twice. It can lead to silent data corruption."
package-not-installed:
  - |
    bash: quux-cli: command not found
  - |
    ModuleNotFoundError: No module named 'quux.version'
  - "ModuleNotFoundError: No module named 'pandas'"
  - "ModuleNotFoundError: No module named 'google.protobuf'"
  - "ImportError: cannot import name 'Reader' from 'shards' (unknown location)"
  - "Getting requirements to build wheel ... error\nModuleNotFoundError: No module named 'torch'"
  - "tensorflow-text 2.9.0 requires tensorflow, which is not installed."
requirement-malformed:
  - |
    ERROR: Invalid requirement: 'six=1.16'
model-file-missing:
  - |
    FileNotFoundError: [Errno 2] No such file or directory: 'weights/best.pth'
display-missing:
  - |
    qt.qpa.xcb: could not connect to display
text-encoding-wrong:
  - |
    run.sh: line 2: $'\r': command not found
  - |
    UnicodeDecodeError: 'gbk' codec can't decode byte 0x93 in position 7
path-unsuitable:
  - |
    error: [WinError 206] The filename or extension is too long
processes-cannot-connect:
  - |
    RuntimeError: The server socket has failed to listen on any local network address.
release-incomplete:
  - |
    FileNotFoundError: [Errno 2] No such file or directory: 'requirements.txt'
    error: subprocess-exited-with-error
harmless:
  - "Unable to initialize backend 'rocm': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'"
  - "successful NUMA node read from SysFS had negative value (-1), but there must be at least one NUMA node"
  - "Your CPU supports instructions that this TensorFlow binary was not compiled to use: AVX2 FMA"
  - "Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: cannot open shared object file"
  - "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.1GiB with freed_by_count=0. The caller indicates that this is not a failure"
  - "Found GPU0 GB10 which is of cuda capability 12.1. Minimum and Maximum cuda capability supported by this version of PyTorch is (8.0) - (12.0)"
  - |
    Could not find cuda drivers on your machine, GPU will not be used.
    Created device /job:localhost/replica:0/task:0/device:GPU:0 with 5000 MB memory
  - "FutureWarning: `torch.cuda.amp.autocast(args...)` is deprecated."
  - "UserWarning: Plan failed with a cudnnException: CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: cudnnFinalize Descriptor Failed"
  - "I tensorflow/cc/saved_model/loader.cc:234] Restoring SavedModel bundle."
unknown:
  - ""
  - "Epoch 3/10: loss 0.4312, accuracy 0.8804"
  - "RuntimeError: CUDA error: an illegal instruction was encountered"
  - "RuntimeError: CUDA error: device-side assert triggered"
  - |
    File "tokens.py", line 9, in sign
    AttributeError: 'str' object has no attribute 'decode'
  - |
    TF-TRT Warning: Could not find TensorRT
    Traceback (most recent call last):
    KeyError: 'label'
  - |
    FutureWarning: `resume_download` is deprecated
    ZeroDivisionError: division by zero
  - |
    I tensorflow/cc/saved_model/loader.cc:234] Restoring SavedModel bundle.
    F tensorflow/core/framework/tensor.cc:681] shape is wrong
  - "FileNotFoundError: src dir not found"
  - |
    DeprecationWarning: --cache is deprecated
    ERROR: the upload was refused
  # The user's own mistakes, in the shape of a set-up fault.
  - |
    File "/home/me/app/train.py", line 9, in <module>
    TypeError: fit() got an unexpected keyword argument 'rate'
  - |
    File "/env/lib/python3.11/site-packages/torch/nn/modules/module.py", line 15, in _call_impl
    TypeError: Net.forward() missing 1 required positional argument: 'mask'
  - |
    File "/env/lib/python3.11/site-packages/torch/nn/modules/module.py", line 19, in __getattr__
    AttributeError: 'Net' object has no attribute 'head'
  - |
    File "/env/lib/python3.11/site-packages/yaml/reader.py", line 4, in update
    AttributeError: 'NoneType' object has no attribute 'read'
  - "ImportError: cannot import name 'Head' from 'layers' (/home/me/app/layers.py)"
  - "AttributeError: module 'os' has no attribute 'pth'"
  - |
    File "/home/me/app/train.py", line 3
    SyntaxError: invalid syntax
  - "PermissionError: [Errno 13] Permission denied: 'results.csv'"
  - "MemoryError: Unable to allocate 7.28 TiB for an array with shape (1000000, 1000000)"
  - "RuntimeError: mat1 and mat2 shapes cannot be multiplied (8x10 and 12x4)"
  # Trouble that the program got past.
  - "No module named 'apex'. Continuing without it."
  - "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)\n-- Build files have been written"
  - "WARNING: Retrying after connection broken by ReadTimeoutError\nSuccessfully installed tqdm-4.66.1"
  # An installed package that is run as a program is not being imported.
  - |
    File "/env/lib/python3.11/site-packages/quux/__main__.py", line 4, in <module>
    ValueError: the rate must be positive
  - "DeprecationWarning: old\nls: cannot access 'out': No such file or directory"
