# Categories of the names that appear in messages. Each value is a list of shell patterns, in which case counts.
format: 1

# A sign's `where` and `but` refer to these categories.
kinds:
  submodule: "*.*"
  framework-module: torch torch.* tensorflow tensorflow.* tensorflow_core* keras keras.* tf_keras.* jax jax.* jaxlib.*
  framework-submodule: torch.* tensorflow.* tensorflow_core.* keras.* tf_keras.* jax.* jaxlib.*
  # If one of these packages lacks a name, it was usually removed. If torch lacks one, it was usually added later.
  shrinking-module: tensorflow tensorflow.* tensorflow_core* keras keras.* tf_keras tf_keras.* jax jax.* jaxlib.*
  growing-module: torch torch.*
  removed-name: >-
    container_abcs string_classes int_classes PY3 PY37 inf rfft irfft gesv potrf btrifact symeig lstsq solve eig
    _accumulate zero_gradients _download_url_from_file _LRScheduler _ConvTransposeMixin _DataLoaderIter _pair
    _jit_pass_* _register_* FunctionModule _thnn ShardedTensor T_co _OPSET* OperatorExportTypes _export
  added-name: >-
    ops enable_eager_execution function experimental AUTOTUNE __internal__ image_dataset_from_directory Rescaling
    tree Array typing register_dataclass shard_map sharding
  added-module: >-
    torch.amp* torch.cuda.amp* torch.fx* torch._dynamo* torch._inductor* torch.compiler* torch.func torch.library
    torch.distributed.* torch.nn.attention* torch.ao* torch.utils._pytree torch._custom_ops torch.profiler torch.fft
    torch.utils.tensorboard torch._subclasses* torch.export* torch.utils.checkpoint tensorflow.compat* keras.ops
    keras.src jax.extend*
  # Packages that use a framework's internals, and are released in step with it.
  companion: >-
    torch torchvision torchaudio torchtext torchdata torch_xla torchao functorch tensorflow tensorflow_* tf_keras
    tf_agents keras keras_* jax jaxlib jax_plugins flax optax chex haiku orbax
  # What projects call their own directories.
  own-module: utils utils.* util util.* models models.* model model.* modules.* config src src.* lib lib.* __main__
  # Their first part is shared by several distributions.
  namespace-submodule: google.* ruamel.* pyannote.* azure.* nvidia.* mpl_toolkits.* backports.* jaraco.* zope.*
  compiled-module: >-
    _C *._C *._C.* *_C _ext *._ext *._ext.* *_ext *_cuda *_cuda_[0-9]* *_CUDA *cuda_ext* *.cython_* cython_* *_cython *.cpu_nms *.gpu_nms
    *._mask *_plugin *_kernels *_inner *.monotonic_align.core MultiScaleDeformableAttention fused_* *_cpp *._gridencoder
  compiled-library: "*_cuda.so *_ext.so *_plugin.so *_op.so *_ops.so *_so.so */torch_extensions/* fused*.so"
  # Written by a project's own build, so absent from a bare checkout.
  generated-module: "*.version *._version *.__version__ *_pb2"
  model-file: >-
    *.pth *.pt *.ckpt *.safetensors *.onnx *.pth.tar *.h5 *.hdf5 *.gguf *.caffemodel *.pdparams *.tflite *.weights
    *pytorch_model*.bin
  # They release wheels for every usual platform, so a build of one means that the release has none for this Python.
  wheel-shipping: >-
    numpy scipy pandas matplotlib scikit-learn scikit_learn scikit-image scikit_image [Pp]illow tokenizers sentencepiece
    grpcio h5py llvmlite numba opencv-python* opencv-contrib-python onnx pyarrow spacy thinc blis av lxml PyYAML pyyaml
    PyMuPDF pymupdf safetensors tiktoken pydantic-core pydantic_core faiss-cpu gensim pygame dm-tree
  driver-program: nvidia-* ptxas* nvlink
  whole-library-name: lib*
  project: project
  python: python
  # These packages appear in the tracebacks of the user's own mistakes, since they call or inspect the user's code.
  runner: >-
    torch tensorflow keras tf_keras jax flax fire click typer absl hydra omegaconf ray pytest _pytest IPython ipykernel
    pandas numpy easydict yacs joblib
  user-hook: forward call *.forward *.call __call__ *.__call__ *_step
  # Classes and functions of libraries that often change them. A traceback does not say whose a class or callee is.
  library-class: >-
    Row Column Textbox Button Gallery Chatbot Blocks Audio Video Dropdown Slider FreeTypeFont ImageDraw EntryPoints
    *Tokenizer *TokenizerFast DynamicCache GenerationConfig Accelerator AcceleratorState FigureCanvas* ConfigDict
  library-callable: >-
    hf_hub_download snapshot_download Trainer.* *Trainer.__init__ *TrainingArguments.* Accelerator.* *Config.__init__
    Blocks.* Audio.* Image.* Video.* Textbox.* Chatbot.* EventListener.* Client.__init__ AsyncClient.* load_dataset
    mel resample melspectrogram stft pad_center FormatCode TranscriptionOptions.* WhisperModel.* OneHotEncoder.*
  builtin-type: NoneType str int float list tuple dict set bool bytes function numpy.ndarray Tensor Namespace

  cuda-header: >-
    cuda.h cuda_*.h cuda/* cublas*.h cusparse*.h cusolver*.h curand*.h cufft*.h nvrtc.h nvToolsExt.h nvtx3/* nv/target
    thrust/* cub/* crt/* nvml.h
  removed-header: THC/* TH/* THC*.h TH.h
  cudnn-header: cudnn*
  vendored-header: glm/* cutlass/* cute/* third_party/* */third_party/* tiny-cuda-nn/* parallel_hashmap/*
  build-tool: >-
    gcc g++ cc c++ gcc-* g++-* *-gcc *-g++ *-cc *-c++ clang clang++ cl cl.exe nvcc nmake make cmake ninja swig swig.exe
    gfortran meson cargo rustc bazel pkg-config patchelf protoc mpicc mpicxx
  program: >-
    ffmpeg ffprobe git git-lfs java dot tesseract sox espeak espeak-ng wget curl unzip aria2c mpirun mpiexec colmap
    pdftoppm latex xvfb-run Xvfb ssh pdsh ldconfig blender mecab
  gpu-or-framework-library: >-
    *libcud* *libcublas* *libcufft* *libcurand* *libcusolver* *libcusparse* *libcupti* *libcufile* *libcutensor* *libnv*
    *libnccl* *libnpp* *cudart* *cudnn* *cublas* *libtorch* *libc10* *libcaffe2* *libtpu* *torch_* *torchvision*
  system-symbol: >-
    _ZNSt* _ZSt* _ZNKSt* _ZT?NSt* __cxa_* ffi_* g_* FT_* EVP_* SSL_* TIFF* jpeg_* sqlite3_* omp_* GOMP_* __kmpc_* mkl_*
    cblas_* krb5_* gdk_*

# What to install for a name that is absent. A module is listed only where its distribution is named otherwise.
# Sources: each PyPI row is the top level of that project's wheel. Each Debian row is in the file list of that Debian 12
# package, or for python3-dev, libopenblas-dev, build-essential and default-jre-headless, of one that it depends on.
providers:
  PyPI:
    opencv-python-headless: cv2
    pillow: PIL
    pyyaml: yaml
    scikit-learn: sklearn
    scikit-image: skimage
    protobuf: google.protobuf
    beautifulsoup4: bs4
    hydra-core: hydra
    python-dotenv: dotenv
    absl-py: absl
    dm-haiku: haiku
    dm-tree: tree
  Debian:
    libgl1: libGL.so*
    libegl1: libEGL.so*
    libglu1-mesa: libGLU.so*
    libosmesa6: libOSMesa.so*
    libglib2.0-0: libglib-2.0.so* libgthread-2.0.so* libgobject-2.0.so*
    libsm6: libSM.so*
    libxext6: libXext.so*
    libxrender1: libXrender.so*
    libx11-6: libX11.so*
    libxcb1: libxcb.so*
    libgomp1: libgomp.so*
    libsndfile1: libsndfile.so*
    libzbar0: libzbar.so*
    libusb-1.0-0: libusb-1.0.so*
    libnuma1: libnuma.so*
    libibverbs1: libibverbs.so*
    python3-dev: Python.h pyconfig.h
    libosmesa6-dev: GL/osmesa.h
    libglew-dev: GL/glew.h
    libgl-dev: GL/gl.h
    libegl-dev: EGL/egl.h
    libopenmpi-dev: mpi.h
    libaio-dev: libaio.h
    portaudio19-dev: portaudio.h
    libeigen3-dev: Eigen/*
    libsparsehash-dev: google/dense_hash_map
    libopenblas-dev: cblas.h
    zlib1g-dev: zlib.h
    build-essential: gcc g++ cc c++ make x86_64-linux-gnu-g*
    ninja-build: ninja
    ffmpeg: ffmpeg ffprobe
    graphviz: dot
    tesseract-ocr: tesseract
    poppler-utils: pdftoppm
    default-jre-headless: java
    xvfb: Xvfb xvfb-run
