# Facts that a log states about the machine and the build that wrote it. logs/phrases.py describes the syntax.
format: 1

# Regular expressions over lower-case text that has no white space or quotation marks. Every repeat is bounded.
terms:
  number: '\d{1,13}'
  digit: '\d'
  minor: '\d{1,2}\.\d{1,2}'
  capability: '\d{1,2}\.\d'
  sm: '\d{2,3}'
  architectures: '(?:(?:sm|compute)_\d{2,3}[af]?,?){1,30}'
  version: '\d{1,2}\.\d{1,2}(?:\.\d{1,2})?'
  driver: '\d{3}\.\d{1,3}(?:\.\d{1,2})?'
  python: '3\.(?:1\d|[3-9])'
  python-minor: '1\d|[3-9]'
  container-id: '[0-9a-f]{12}'
  drive: '[c-h]'
  build: '\+(?:cu(?:da)?\d{2,3}|cpu|rocm)'
  versions: '[0-9a-z.,+]{0,4000}'
  # The rest of a library's file name: `.so.11.0`, `_ops_infer64_8.dll`.
  file: '[a-z0-9_-]{0,32}\.(?:so[.0-9*\[\]-]{0,14}|dll|[0-9.]{0,8}dylib)'
  cuda-library: 'cudart|cublas|cufft|curand|cusolver|cusparse|nvrtc|nvtoolsext|nccl|npp|nvjpeg|cufile|nvshmem|nvjitlink'
  framework: 'tensorflow|tf[-_]nightly|torch|pytorch|jax|keras|theano|cupy|mxnet|onnxruntime|paddlepaddle|triton'
  # After a framework's name: one of its own distributions, and not some other package whose name starts so.
  own-ending: '(?:vision|audio|lib|[-_](?:gpu|cpu|cuda\d{2,3}x?))?(?![a-z\d_-])'
  specifier: '[a-z0-9_\[\]-]{0,24}(?:[=~<>!]{1,2}|\(|-)?v?[0-9][0-9a-z.]{0,24}'
  numpy-name: "numerictypes|machar|alen|rank|round_|cast|msort|issctype|issubsctype|bool8|object0|int0|float_|complex_|\
    asfarray|alltrue|sometrue|cumproduct|row_stack|sctypes|obj2sctype|find_common_type|ninf|pinf|complexwarning|\
    visibledeprecationwarning|rankwarning|axiserror|set_string_function|_no_nep50_warning|tester|warnings"
  geforce-number: '\d{3,4}(?:ti|super)?'
  tesla-model: '[kmpvtc]\d{1,4}'
  recent-model: 'a100|a10g|a800|a40|a30|h100|h200|h800|l40s?|b200'
  quadro-model: '(?:k|m|p|t|rtx)\d{3,4}'
  # Mangled names in c10, at, torch, caffe2 and pybind11, and torch's C symbols.
  torch-symbol: '_z(?:nk?|t[ivs]n)(?:3c10|2at|5torch|6caffe2|8pybind11)|_z\d{1,2}thp|th[cp]|aoti_torch|torch_'
  tensorflow-symbol: '_z(?:nk?|t[ivs]n)(?:10tensorflow|3tsl|4absl|3xla|6google8protobuf)'
  comparison: '[<>=!~]=?=?v?\d'
  exception: "attribute|type|assertion|value|runtime|key|index|import|name|os|system|syntax|notfound|internal|argument|\
    unknown|implemented|decode"
  identifier: '\w{1,100}'
  path: '[\w./\\:-]{0,200}?'
  bar: '\|'
  few-words: '.{0,32}?'
  nothing: '0(?![.\d])|\[\]|false|none'

# A clue takes its value from the first of its phrases that the log holds.
clues:
  # The GPU. Errors that name a GPU come before lines that only list one.
  sm:
    - with CUDA capability sm_{sm}
    - Value 'sm_{sm}(a|)' is not defined for option
    - "'sm_{sm}' is not a recognized processor"
    - Unsupported gpu architecture '(compute|sm)_{sm}'
  capability:
    - which is of (cuda capability|compute capability) {capability}
    - which is of compute capability (CC) {capability}
    - with Cuda compute capability {capability}
    - binaries compatible with compute capability {capability}
    - ptxas does not support CC {capability}
    - compute capability(:|) {capability}
    - "major: {number} minor: {digit}"
    - "Unknown compute capability ({number}, {digit})"
  gtx: ["GTX {geforce-number}"]
  rtx: ["RTX {geforce-number}"]
  gt: ["GeForce GT {geforce-number}"]
  tesla: ["Tesla {tesla-model}"]
  quadro: ["Quadro {quadro-model}"]
  data-centre: ["NVIDIA {recent-model}"]
  driver:
    - "(Driver|KMD) Version: {driver}"
    - "kernel reported version is: {driver}"
  driver-cuda: ["driver on your system is too old (found version {number}"]
  free-memory: ["Memory usage: {number} bytes free"]

  # The build.
  architectures: ["install supports CUDA capabilities {architectures}"]
  lowest:
    - supported by this version of PyTorch is ({capability})
    - which supports hardware CC >={capability}
    - minimum (required Cuda capability|cuda capability that we support|cuda capability supported by this library) is {capability}
  highest: ["supported by this version of PyTorch is ... - ({capability})"]
  cuda:
    - libcudart.so.{minor}
    - libcu(blas|solver|fft|rand|sparse).so.{minor}
  cuda-dll: ["cudart64_{sm}.dll"]
  tensorflow:
    - requirement tensorflow(-gpu|_gpu|-cpu|[and-cuda]|)=={version}
    - tensorflow(-gpu|_gpu|-cpu|-intel|_intel|[and-cuda]|)(==|=|-| version:| version|:|){version}
    - tf(.__version__|.version.VERSION| version)(:|=|){version}
  torch:
    - requirement torch=={version}
    - torch(==|=|-| version:| version|.__version__:|:|){version}
  jax: ["jax([cuda]|[cuda12]|[cuda13]|)(==|-| version:|:| v|){version}"]
  keras: ["keras(==|-| version:){version}"]
  theano: ["theano(==|-| version:|){version}"]
  cupy: ["CuPy Version :{version}", "cupy-cuda{number}(x|)(==|-){version}", "cupy(==|-){version}"]
  onnxruntime: ["onnxruntime(-gpu|_gpu|)(==|-){version}", "ONNX Runtime version(:|) {version}"]
  mxnet: ["mxnet(-|_)cu{number}(==|-){version}", "mxnet(==|-){version}"]
  paddle: ["paddlepaddle(-gpu|_gpu|)(==|-){version}", "Paddle version: {version}"]
  chainer: ["chainer(==|-|:){version}"]
  names-onnxruntime: [-packages/onnxruntime/, ":onnxruntime:", ONNXRuntimeError]
  names-mxnet: [-packages/mxnet/, MXNetError]
  names-paddle: [-packages/paddle/, /paddle/phi/, /paddle/fluid/]
  names-chainer: [-packages/chainer/]
  names-cupy: [-packages/cupy/, cupy_backends, cupy.cuda.]
  names-torch: [PyTorch, -packages/torch/, -packages\torch\, Torch not compiled]
  names-jax: [jaxlib, jax._src, JAX was built, -packages/jax/]
  names-theano: [theano., Theano backend]
  names-tensorflow: [tensorflow]
  python: ["/python{python}/", "Python( version:|:|){python}"]
  python-dotless: ['\Python3{python-minor}\']

  # Installers.
  wanted-build: ["(torch|torchvision|torchaudio|jaxlib)=={version}{build}", "(torch|torchvision|torchaudio) ({version}{build}"]
  offered-versions: ["(from versions: {versions}"]
  index-build: ["Looking in (indexes|links): ... /whl/(nightly/|)cu{sm}"]
  every-build-listed: ["Looking in links: ... (stable|torch_lts|jax_cuda_releases|jax_releases).html"]
  conda-conflicts: ["Package {few-words} conflicts for:"]
  source-release-failed: [(Failed building wheel|metadata-generation-failed|subprocess-exited-with-error|Command errored out)]
  index-out-of-reach:
    - Could not fetch URL
    - Retrying (Retry(total=0
    - pip is configured with locations that require TLS/SSL

  # The operating system and the container.
  container:
    - /usr/local/nvidia/lib
    - "@{container-id}:"
    - (/opt/conda/lib/|/opt/conda/envs/|/root/.local/|/workspace/|File "/app/)
    - "hostname: {container-id}"
    - "on this host ({container-id})"
    - "diagnostic information for host: {container-id}"
    - docker (run|exec|build|compose|-compose|image|container)
    - (Dockerfile|executor failed running|did not complete successfully)
    - /.singularity.d/
    - /usr/lib64-nvidia
    - NVIDIA Release ... (build
    - Container image Copyright
    - OCI runtime
  windows:
    - '{drive}:\(Users|Program|Windows|Python|Anaconda|Miniconda|tools)'
    - \site-packages\
    - win_amd64
    - (win-64|platform/windows/|MSC v.1)
    - on win32
    - Windows( 10| 11|-10|-11)
    - tensorflow(-|_)intel
    - WDDM
  linux: [/lib/python, .so., LD_LIBRARY_PATH, SysFS]
  home-folder: [/home/]
  wsl: [WSL2, /usr/lib/wsl, microsoft-standard]
  macos: [macosx_, /opt/homebrew/, on darwin]
  tensorflow-intel: [tensorflow(-|_)intel]

  # What happened.
  driver-present:
    - "kernel reported version is: {driver}"
    - NVIDIA-SMI {driver}
  libcuda-missing:
    - "libcuda.so(.1|): cannot open shared object file"
    - nvcuda.dll not found
  module-absent: [kernel driver does not appear to be running, communicate with the NVIDIA driver]
  cards-hidden: ["CUDA_VISIBLE_DEVICES(=| is set to )(-1|an empty string)"]
  gpu-works:
    - Created (TensorFlow |)device ... GPU:0 with {number} MB memory
    - name='/physical_device:GPU:0'
    - "Num GPUs Available: (1|2|3|4|8)"
    - Loaded cuDNN version
  jax-plugin-failed: [jax_plugins, "Is it installed?", backend failed to initialize]
  ptx-is-faulty: [uses too much shared data, "ptxas fatal: Unresolved extern function"]
  handle-not-created: [failed to create cublas handle, Could not create cudnn handle]
  tensorflow-kernel: [tf_gpu_runtime_wrappers, "cuModuleLoadData(&module, data)"]
  error-line: [E tensorflow/, F tensorflow/, E external/, F external/, E0000 00, F0000 00, "ERROR:", Killed]
  allocator-coped: [The caller indicates that this is not a failure]
  host-allocator: [by allocator (cpu|mklcpu)]
  killed: ["is killed by signal: (Killed|Segmentation fault|Aborted|Terminated)"]
  error-804: [forward compatibility was attempted, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE]
  container-refused: ["nvidia-container-cli: initialization error"]
  cdi-file-unreadable: [cannot unmarshal ... additionalGids, unknown field "additionalGids"]
  compiling:
    - "(Failed building wheel|Failed to build|ninja: build stopped|Error compiling objects|Error building extension)"
    - (running build_ext|failed with exit code|failed with exit status|CMake Error|cpp_extension.py)
    - detected in the compilation of
  installing:
    - (Getting requirements to build|pip-build-env|setup.py egg_info|Preparing metadata|subprocess-exited-with-error)
    - (The build backend returned an error|setup.py", line|build_meta.py|Command errored out|ChefBuildError)
  cuda-illegal-instruction: [an illegal instruction was encountered]
  cudnn-lacks-other-library:
    - "Could not load library libcudnn{file}. Error: lib(cuda|nvrtc|cublas|cublasLt).so"
    - "library 'libcudnn{file}'; dlerror: lib(cuda|nvrtc|cublas|cublasLt).so"
  driver-compiles-ptx:
    - Relying on driver to perform ptx compilation
    - Falling back to the CUDA driver for PTX compilation
    - We fallback to the NVIDIA driver for some compilation
  import-names-module: ["cannot import name '{identifier}' from"]
  shared-memory: [/dev/shm, </torch_, /psm_, shared memory, SemLock, multiprocessing/heap.py, posix_fallocate]
  went-on: [Successfully installed, (Proceeding|Continuing) without, Falling back to, Skipping import, will be disabled]
  other-traceback: ['File "... .py", line']
  keras-model-file: [hdf5_format.py, saving.py, topology.py, keras_version, model_config, load_model, load_weights, h5py]
  crash:
    - Traceback (most recent call last)
    - (core dumped)
    - Segmentation fault
    - "(Runtime|Value|Type|Key|Index|Import|Attribute|Name|OS|Memory|Assertion|NotFound|Internal|Argument|Syntax)Error:"
    - Error response from daemon
    - "(Unknown|Unimplemented|Precondition|Permission|Implemented|Division|Connection|Timeout|code|Pipe|Process)Error:"
    - "(Check failed|Fatal Python error|fatal error|CUDA error|cuDNN error):"
    - (OP_REQUIRES failed|CUDA_ERROR_|CUBLAS_STATUS_|Could not create cudnn|Skipping registering GPU devices)
    - "(ERROR: Could not|ERROR: Failed|ERROR: Cannot|subprocess-exited-with-error|loss: nan)"
    - failed call to cuInit
    - "cannot (access|stat) ... No such file"
