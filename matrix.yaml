# Which frameworks, CUDA versions and GPUs work together on Linux x86-64. docs/reference/matrix.md explains each field.
#
# Every value is read as text, so 2.10 needs no quotes. `2.5-2.11` is a range that includes both ends and all their
# patches; `2.5-` has no end. Each row names its `source` from the list below.
format: 1

sources:
  pypi: PyPI's file lists, for upload dates and wheel tags
  wheel: the wheel's own METADATA, or its record of its build, such as cuda_config.h or paddle/version.py
  binary: the GPU code and the needed libraries found in the main library of one wheel of the range
  carried: copied from the release before by `envbuild matrix refresh`, where the wheel does not say
  conda-forge: conda-forge's index for linux-64
  debian: Debian 12's non-free index, and crt/host_config.h in its nvidia-cuda-dev
  pybind11-nvcc: pybind/pybind11 issue 4606 and pull 4893
  lock: found by locking or building the release
  memory: recalled, with no document or file to confirm it
  cuda-notes: NVIDIA's CUDA release notes (13.2.2, tables 2 and 3); from 13.3, third parties' notes
  cuda-compatibility: NVIDIA's CUDA Compatibility guide, on minor version compatibility
  cuda-jl: JuliaGPU/CUDA.jl, CUDACore/src/compatibility.jl
  cuda-wheels: the pins of NVIDIA's cuda-toolkit wheel; for 12.5 those of TensorFlow 2.18
  cudnn-matrix: NVIDIA's cuDNN support matrices, 7.6.0 to 9.10.2
  cudnn-9.11: immich-app/immich pull 23110; JuliaGPU/CUDA.jl issue 2890
  nvidia-apt: public Dockerfiles that install from NVIDIA's repositories for Ubuntu 16.04; not fetched
  end-of-life: endoflife-date/endoflife.date, products/nvidia-driver.md
  cufft-ada: pytorch/pytorch issues 88038 and 89556
  cublas-tmem: the warning in jax_plugins/xla_cuda13/__init__.py of jax-cuda13-pjrt 0.12.1
  xla-ptxas: openxla/xla pull 19927; the warning in libtensorflow_framework.so.2 of TensorFlow 2.22
  tf-table: tensorflow/docs, site/en/install/source.md
  tf-guide: tensorflow/docs, site/en/install/pip.md
  tf-cudnn: tensorflow/tensorflow issues 35376 and 50217; endernewton/tf-faster-rcnn issue 436
  tf-new-cards: tensorflow/tensorflow issues 23027, 25403 and 44832
  tf-blackwell: users' reports of CUDA_ERROR_INVALID_PTX from 2.16.2 and 2.20.0 on an RTX 5080
  tf-bounds: tensorflow/tensorflow issues 44467, 47263 and 56266
  torch-scripts: the manywheel build scripts of pytorch/builder and pytorch/pytorch
  torch-release: pytorch/pytorch, RELEASE.md and issue 172352
  torch-compile: the wheels' torch/_dynamo/eval_frame.py and torch/_inductor; Triton's runtime/build.py
  triton-ptxas: the ptxas in Triton's wheels from 2.0.0 to 3.9.0; pytorch/pytorch issue 119054
  torch-cublas: pytorch/pytorch issues 53336, 53473 and 56747
  torch-users: users' output of torch.cuda.get_arch_list() and their install commands
  jax-source: jax-ml/jax, setup.py, .bazelrc and docs/installation.md at its release tags
  floydhub: floydhub/floyd-docs, docs/guides/environments.md, which lists the pairs that a hosting service shipped
  keras-readme: keras-team/keras, README.md
  theano-source: Theano/Theano, setup.py, NEWS.txt and doc/ at its release tags
  cupy-ptx: cupy/cupy issue 5610 and pull 5097; 9.4 to 9.6 are assumed to be as 9.3
  chainer-source: the requires.txt in Chainer's source releases, and the CuPy that its installation guide names
  package: the package's own wheel, for the versions that it checks, and what it imports, opens or runs
  makers-wheels: >-
    the publishing workflows of flash-attention, mamba and causal-conv1d at their release tags;
    Dao-AILab/flash-attention issues 1644, 1717 and 1783; state-spaces/mamba issues 704 and 788
  package-docs: the package's own installation guide, as recalled
  onnxruntime: the wheels' build_and_package_info.py from 1.21; before, ONNX Runtime's table of CUDA versions, as recalled
  numpy-2: NumPy's guide for downstream authors, on the 2.0 ABI; the marks are module names in its import_array()
  pci-ids: >-
    names and device ids from the PCI ID Repository (pciutils/pciids, pci.ids of 2026-08-22; maintained by Albert Pool,
    Martin Mares and volunteers; BSD 3-clause or GPL 2+); each chip's capability from NVIDIA's list of CUDA GPUs
  dgx-spark: users' reports from NVIDIA's DGX Spark, in which the driver names its card GB10
  clouds: vantage-sh/ec2instances.info and dstackai/gpuhunt; GCP's machine families from third parties' notes

addresses:
  # From Debian's list of mirrors. Each has `debian` and `debian-security`.
  debian-public: https://mirror.csclub.uwaterloo.ca https://mirrors.xtom.de https://mirrors.ocf.berkeley.edu
  # Debian moves a release here when the mirrors drop it. The archive has the same two directories.
  debian-archive: https://archive.debian.org
  debian-snapshot: https://snapshot.debian.org
  pytorch: https://download.pytorch.org/whl
  nvidia-cuda: https://developer.download.nvidia.com/compute/cuda/repos/ubuntu1604/x86_64
  nvidia-ml: https://developer.download.nvidia.com/compute/machine-learning/repos/ubuntu1604/x86_64

installers: {micromamba: 2.9.0, uv: 0.13.15, build_requirements: [setuptools<81, wheel]}

# The Debian packages that every toolchain includes.
build_tools: [g++, make, ninja-build]

python: {versions: 3.6-3.15, source: conda-forge}

cuda:
  # Every toolkit runs on the oldest driver of its major version. Toolkits in `shared` have the same sonames; 11.0 is
  # not among them because its libcusolver differs.
  majors:
    - {version: 11, driver: 450.80.02, windows: 452.39, shared: 11.1-11, source: cuda-compatibility}
    - {version: 12, driver: 525.60.13, windows: 527.41, shared: 12, compiler: [nvidia-cuda-nvcc-cu12],
       source: cuda-compatibility cudnn-matrix}
    - {version: 13, driver: 580, windows: 580, shared: 13, compiler: [nvidia-cuda-nvcc, nvidia-nvvm, nvidia-cuda-crt],
       source: cuda-compatibility}

  toolkits:
    - {version: 8.0, driver: 375.26, windows: 376.51, cards: 2.0-6.2, source: cuda-notes cuda-jl}
    - {version: 9.0, driver: 384.81, windows: 385.54, cards: 3.0-7.0, source: cuda-notes cuda-jl}
    - {version: 9.2, driver: 396.37, windows: 398.26, cards: 3.0-7.2, source: cuda-notes cuda-jl}
    - {version: 10.0, driver: 410.48, windows: 411.31, cards: 3.0-7.5, source: cuda-notes cuda-jl}
    - {version: 10.1, driver: 418.39, windows: 418.96, cards: 3.0-7.5, source: cuda-notes cuda-jl}
    - {version: 10.2, driver: 440.33, windows: 441.22, cards: 3.0-7.5, source: cuda-notes cuda-jl}
    - {version: 11.0, driver: 450.51.05, windows: 451.48, cards: 3.5-8.0, source: cuda-notes cuda-jl}
    - {version: 11.1, driver: 455.23, windows: 456.38, cards: 3.5-8.6, source: cuda-notes cuda-jl}
    - {version: 11.2, driver: 460.27.03, windows: 460.82, cards: 3.5-8.6, source: cuda-notes cuda-jl}
    - {version: 11.3, driver: 465.19.01, windows: 465.89, cards: 3.5-8.6, source: cuda-notes cuda-jl}
    - {version: 11.4, driver: 470.42.01, windows: 471.11, cards: 3.5-8.7, source: cuda-notes cuda-jl}
    - {version: 11.5, driver: 495.29.05, windows: 496.04, cards: 3.5-8.7, source: cuda-notes cuda-jl}
    - {version: 11.6, driver: 510.39.01, windows: 511.23, cards: 3.5-8.7, source: cuda-notes cuda-jl}
    - {version: 11.7, driver: 515.43.04, windows: 516.01, cards: 3.5-8.7, source: cuda-notes cuda-jl}
    - {version: 11.8, driver: 520.61.05, windows: 520.06, cards: 3.5-9.0, source: cuda-notes cuda-jl}
    - {version: 12.0, driver: 525.60.13, windows: 527.41, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.1, driver: 530.30.02, windows: 531.14, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.2, driver: 535.54.03, windows: 536.25, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.3, driver: 545.23.06, windows: 545.84, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.4, driver: 550.54.14, windows: 551.61, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.5, driver: 555.42.02, windows: 555.85, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.6, driver: 560.28.03, windows: 560.76, cards: 5.0-9.0, source: cuda-notes cuda-jl}
    - {version: 12.8, driver: 570.26, windows: 570.65, cards: 5.0-12.0, source: cuda-notes cuda-jl}
    - {version: 12.9, driver: 575.51.03, windows: 576.02, cards: 5.0-12.1, source: cuda-notes cuda-jl}
    - {version: 13.0, driver: 580.65.06, cards: 7.5-12.1, source: cuda-notes cuda-jl}
    - {version: 13.1, driver: 590.44.01, cards: 7.5-12.1, source: cuda-notes cuda-jl}
    - {version: 13.2, driver: 595.45.04, cards: 7.5-12.1, source: cuda-notes cuda-jl}
    - {version: 13.3, driver: 610.43.02, cards: 7.5-12.1, source: cuda-notes cuda-jl}
    - {version: 13.4, driver: 615, cards: 7.5-12.1, source: cuda-notes cuda-jl}
    - {version: 13.5, driver: 620, cards: 7.5-12.1, source: cuda-notes cuda-jl}

  # The CUDA libraries for frameworks that do not bundle CUDA.
  libraries:
    - {cuda: 8.0, origin: nvidia-cuda, source: nvidia-apt,
       packages: {cuda-cudart-8-0: "*", cuda-cublas-8-0: "*", cuda-cufft-8-0: "*", cuda-curand-8-0: "*",
                  cuda-cusolver-8-0: "*", cuda-cusparse-8-0: "*"}}
    - {cuda: 9.0, origin: nvidia-cuda, source: nvidia-apt,
       packages: {cuda-cudart-9-0: "*", cuda-cublas-9-0: "*", cuda-cufft-9-0: "*", cuda-curand-9-0: "*",
                  cuda-cusolver-9-0: "*", cuda-cusparse-9-0: "*"}}
    - {cuda: 9.2, origin: conda-forge, packages: {cudatoolkit: 9.2.148}, source: conda-forge}
    - {cuda: 10.0, origin: conda-forge, packages: {cudatoolkit: 10.0.130}, source: conda-forge}
    - {cuda: 10.1, origin: conda-forge, packages: {cudatoolkit: 10.1.243}, source: conda-forge}
    - {cuda: 10.2, origin: conda-forge, packages: {cudatoolkit: 10.2.89}, source: conda-forge}
    - {cuda: 11.0, origin: conda-forge, packages: {cudatoolkit: 11.0.3}, source: conda-forge}
    - {cuda: 11.1, origin: conda-forge, packages: {cudatoolkit: 11.1.1}, source: conda-forge}
    - {cuda: 11.2, origin: conda-forge, packages: {cudatoolkit: 11.2.2}, source: conda-forge}
    - {cuda: 11.3, origin: conda-forge, packages: {cudatoolkit: 11.3.1}, source: conda-forge}
    - {cuda: 11.5, origin: conda-forge, packages: {cudatoolkit: 11.5.2}, source: conda-forge}
    - {cuda: 11.6, origin: conda-forge, packages: {cudatoolkit: 11.6.2}, source: conda-forge}
    - {cuda: 11.7, origin: conda-forge, packages: {cudatoolkit: 11.7.1}, source: conda-forge}
    - {cuda: 11.8, origin: conda-forge, packages: {cudatoolkit: 11.8.0}, source: conda-forge}
    - {cuda: 12.0, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.0.2.224, nvidia-cuda-cupti-cu12: 12.0.146, nvidia-cuda-nvrtc-cu12: 12.0.140,
       nvidia-cuda-runtime-cu12: 12.0.146, nvidia-cufft-cu12: 11.0.1.95, nvidia-curand-cu12: 10.3.1.124,
       nvidia-cusolver-cu12: 11.4.3.1, nvidia-cusparse-cu12: 12.0.1.140, nvidia-nvjitlink-cu12: 12.0.140}}
    - {cuda: 12.1, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.1.3.1, nvidia-cuda-cupti-cu12: 12.1.105, nvidia-cuda-nvrtc-cu12: 12.1.105,
       nvidia-cuda-runtime-cu12: 12.1.105, nvidia-cufft-cu12: 11.0.2.54, nvidia-curand-cu12: 10.3.2.106,
       nvidia-cusolver-cu12: 11.4.5.107, nvidia-cusparse-cu12: 12.1.0.106, nvidia-nvjitlink-cu12: 12.1.105}}
    - {cuda: 12.2, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.2.5.6, nvidia-cuda-cupti-cu12: 12.2.142, nvidia-cuda-nvrtc-cu12: 12.2.140,
       nvidia-cuda-runtime-cu12: 12.2.140, nvidia-cufft-cu12: 11.0.8.103, nvidia-curand-cu12: 10.3.3.141,
       nvidia-cusolver-cu12: 11.5.2.141, nvidia-cusparse-cu12: 12.1.2.141, nvidia-nvjitlink-cu12: 12.2.140}}
    - {cuda: 12.3, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.3.4.1, nvidia-cuda-cupti-cu12: 12.3.101, nvidia-cuda-nvrtc-cu12: 12.3.107,
       nvidia-cuda-runtime-cu12: 12.3.101, nvidia-cufft-cu12: 11.0.12.1, nvidia-curand-cu12: 10.3.4.107,
       nvidia-cusolver-cu12: 11.5.4.101, nvidia-cusparse-cu12: 12.2.0.103, nvidia-nvjitlink-cu12: 12.3.101}}
    - {cuda: 12.4, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.4.5.8, nvidia-cuda-cupti-cu12: 12.4.127, nvidia-cuda-nvrtc-cu12: 12.4.127,
       nvidia-cuda-runtime-cu12: 12.4.127, nvidia-cufft-cu12: 11.2.1.3, nvidia-curand-cu12: 10.3.5.147,
       nvidia-cusolver-cu12: 11.6.1.9, nvidia-cusparse-cu12: 12.3.1.170, nvidia-nvjitlink-cu12: 12.4.127}}
    - {cuda: 12.5, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.5.3.2, nvidia-cuda-cupti-cu12: 12.5.82, nvidia-cuda-nvrtc-cu12: 12.5.82,
       nvidia-cuda-runtime-cu12: 12.5.82, nvidia-cufft-cu12: 11.2.3.61, nvidia-curand-cu12: 10.3.6.82,
       nvidia-cusolver-cu12: 11.6.3.83, nvidia-cusparse-cu12: 12.5.1.3, nvidia-nvjitlink-cu12: 12.5.82}}
    - {cuda: 12.6, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.6.4.1, nvidia-cuda-cupti-cu12: 12.6.80, nvidia-cuda-nvrtc-cu12: 12.6.85,
       nvidia-cuda-runtime-cu12: 12.6.77, nvidia-cufft-cu12: 11.3.0.4, nvidia-curand-cu12: 10.3.7.77,
       nvidia-cusolver-cu12: 11.7.1.2, nvidia-cusparse-cu12: 12.5.4.2, nvidia-nvjitlink-cu12: 12.6.85}}
    - {cuda: 12.8, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.8.4.1, nvidia-cuda-cupti-cu12: 12.8.90, nvidia-cuda-nvrtc-cu12: 12.8.93,
       nvidia-cuda-runtime-cu12: 12.8.90, nvidia-cufft-cu12: 11.3.3.83, nvidia-curand-cu12: 10.3.9.90,
       nvidia-cusolver-cu12: 11.7.3.90, nvidia-cusparse-cu12: 12.5.8.93, nvidia-nvjitlink-cu12: 12.8.93}}
    - {cuda: 12.9, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas-cu12: 12.9.1.4, nvidia-cuda-cupti-cu12: 12.9.79, nvidia-cuda-nvrtc-cu12: 12.9.86,
       nvidia-cuda-runtime-cu12: 12.9.79, nvidia-cufft-cu12: 11.4.1.4, nvidia-curand-cu12: 10.3.10.19,
       nvidia-cusolver-cu12: 11.7.5.82, nvidia-cusparse-cu12: 12.5.10.65, nvidia-nvjitlink-cu12: 12.9.86}}
    - {cuda: 13.0, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas: 13.1.0.3, nvidia-cuda-cupti: 13.0.85, nvidia-cuda-nvrtc: 13.0.88, nvidia-cuda-runtime: 13.0.96,
       nvidia-cufft: 12.0.0.61, nvidia-curand: 10.4.0.35, nvidia-cusolver: 12.0.4.66, nvidia-cusparse: 12.6.3.3,
       nvidia-nvjitlink: 13.0.88}}
    # CUPTI stays at 13.0, because without a driver CUPTI 13.2.86 overflows the stack when JAX asks for its version.
    - {cuda: 13.2, origin: pypi, source: cuda-wheels lock, packages: {
       nvidia-cublas: 13.4.1.3, nvidia-cuda-cupti: 13.0.85, nvidia-cuda-nvrtc: 13.2.86, nvidia-cuda-runtime: 13.2.86,
       nvidia-cufft: 12.2.0.57, nvidia-curand: 10.4.2.66, nvidia-cusolver: 12.2.0.11, nvidia-cusparse: 12.7.10.12,
       nvidia-nvjitlink: 13.2.86}}
    - {cuda: 13.4, origin: pypi, source: cuda-wheels, packages: {
       nvidia-cublas: 13.8.0.4, nvidia-cuda-cupti: 13.4.92, nvidia-cuda-nvrtc: 13.4.92, nvidia-cuda-runtime: 13.4.92,
       nvidia-cufft: 12.4.0.43, nvidia-curand: 10.4.4.72, nvidia-cusolver: 12.3.5.3, nvidia-cusparse: 12.8.6.72,
       nvidia-nvjitlink: 13.4.92}}

  # Toolkits from conda-forge and NVIDIA's apt packages have no ptxas and no headers. These wheels supply them.
  compiler: {packages: {nvidia-cuda-nvcc-cu11: 11.8.89}, source: pypi}
  headers: {packages: {nvidia-cuda-runtime-cu11: 11.8.89, nvidia-cuda-nvcc-cu11: 11.8.89}, source: pypi}

  # nvcc and its headers. An image gets the first version that is as new as its CUDA and has the same major version.
  devel:
    # Only Debian has CUDA 11's nvcc and static runtime. That nvcc rejects gcc 12.
    - {versions: [11.8], origin: debian, gcc: 11, packages: [nvidia-cuda-toolkit, nvidia-cuda-dev], source: debian}
    - {versions: [11.8], origin: pypi, packages: [nvidia-cuda-cccl-cu11], source: pypi}
    # With gcc 12, these two versions cannot parse the pybind11 of the PyTorch releases that use them.
    - {versions: [12.1, 12.2], origin: conda-forge, gcc: 11, packages: [], source: pybind11-nvcc}
    - {versions: [12.1, 12.2, 12.4, 12.6, 12.8, 12.9], origin: conda-forge, source: conda-forge,
       packages: [cuda-nvcc-tools, cuda-nvcc-dev_linux-64, cuda-cudart-dev_linux-64, cuda-cudart-static_linux-64,
                  cuda-cccl_linux-64, cuda-profiler-api]}
    - {versions: [12.2, 12.4, 12.6, 12.8, 12.9], origin: conda-forge, source: conda-forge,
       packages: [cuda-nvvm-tools, cuda-crt-tools, cuda-crt-dev_linux-64]}
    - {versions: [13.0, 13.2, 13.4], origin: pypi, source: pypi,
       packages: [nvidia-cuda-nvcc, nvidia-nvvm, nvidia-cuda-crt, nvidia-cuda-runtime, nvidia-cuda-profiler-api]}
    - {versions: [13.0, 13.2], origin: pypi, packages: [nvidia-cuda-cccl], source: pypi}
    - {versions: [13.4], origin: pypi, packages: [nvidia-cuda-cccl], numbered: 13.3.4, source: cuda-wheels}

  # Combinations of CUDA and GPU that the ranges above allow, but that fail on real hardware.
  faults:
    - {cuda: 9.0, cards: 7.5-, why: cuBLAS 9.0 fails on Turing and later cards, source: tf-new-cards}
    - {cuda: 10, cards: 8.0-, source: tf-new-cards,
       why: "on Ampere and later cards CUDA 10 starts, then fails in cuBLAS or gives wrong numbers with no error"}

  # Combinations that can train but have a known bug. envbuild uses a later CUDA or ptxas if it can, and otherwise
  # warns. For a `silent` flaw it rejects the request instead, unless the request names that CUDA.
  flaws:
    - {cuda: 11.6-11.7, cards: 8.9, why: FFTs fail with CUFFT_INTERNAL_ERROR, source: cufft-ada}
    - {cuda: 12.8-13.1, cards: 10-11, silent: true, source: cublas-tmem,
       why: cuBLAS can silently corrupt data while a kernel runs on another stream}
    - {ptxas: 12.0-12.5, cards: 9.0-, why: XLA's code can be miscompiled where it clamps values, source: xla-ptxas}

cudnn:
  support:
    - {versions: 5-6, cards: 3.0-6.2, source: memory}
    - {versions: 7.0-7.4, cards: 3.0-7.2, source: memory}
    - {versions: 7.5-7.6, cards: 3.0-7.5, source: cudnn-matrix}
    - {versions: 8.0-8.5, cards: 3.5-8.6, source: cudnn-matrix}
    - {versions: 8.6-8.7, cards: 3.5-9.0, source: memory}
    - {versions: 8.8-9.6, cards: 5.0-9.0, source: cudnn-matrix}
    - {versions: 9.7-9.10, cards: 5.0-12.0, source: cudnn-matrix}
    - {versions: 9.11-, cards: 7.5-12.1, source: cudnn-9.11}
  libraries:
    - {cuda: 8.0, origin: nvidia-ml, package: libcudnn5, version: 5.1.10-1+cuda8.0, source: nvidia-apt}
    - {cuda: 8.0, origin: nvidia-ml, package: libcudnn6, version: 6.0.21-1+cuda8.0, source: nvidia-apt}
    - {cuda: 9.0, origin: nvidia-ml, package: libcudnn7, version: 7.0.5.15-1+cuda9.0, source: nvidia-apt}
    - {cuda: 9.0, origin: nvidia-ml, package: libcudnn7, version: 7.4.1.5-1+cuda9.0, source: nvidia-apt}
    - {cuda: 9.2-10.2, origin: conda-forge, package: cudnn, version: 7.6.5.32, source: conda-forge}
    - {cuda: 11.0, origin: conda-forge, package: cudnn, version: 8.0.5.39, source: conda-forge}
    - {cuda: 11.2, origin: conda-forge, package: cudnn, version: 8.1.0.77, source: conda-forge}
    - {cuda: 11.2-11.3, origin: conda-forge, package: cudnn, version: 8.2.1.32, source: conda-forge}
    - {cuda: 11.5-11.7, origin: conda-forge, package: cudnn, version: 8.4.1.50, source: conda-forge}
    - {cuda: 11.8, origin: pypi, package: nvidia-cudnn-cu11, version: 8.6.0.163, source: pypi}
    - {cuda: 11.8, origin: pypi, package: nvidia-cudnn-cu11, version: 8.7.0.84, source: pypi}
    - {cuda: 12, origin: pypi, package: nvidia-cudnn-cu12, version: 8.9.7.29, source: pypi}
    - {cuda: 12, origin: pypi, package: nvidia-cudnn-cu12, version: 9.3.0.75, source: pypi}
    - {cuda: 12, origin: pypi, package: nvidia-cudnn-cu12, version: 9.10.2.21, source: pypi}
    - {cuda: 13, origin: pypi, package: nvidia-cudnn-cu13, version: 9.12.0.46, source: pypi}

frameworks:
  tensorflow:
    title: TensorFlow
    short: tf
    names: {tf: any, tensorflow-gpu: gpu, tf-gpu: gpu, tensorflow-cpu: cpu, tf-cpu: cpu}
    extras: {and-cuda: gpu}
    builds:
      - {versions: 1.0-1.2, cuda: 8.0, cudnn: 5.1, cudnn_accepts: 5.1, code: 3.0+PTX 3.5+PTX 5.2+PTX,
         source: binary tf-table}
      - {versions: 1.3-1.4, cuda: 8.0, cudnn: 6.0, cudnn_accepts: 6.0,
         code: 3.0+PTX 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX, source: binary tf-table}
      - {versions: 1.5-1.7, cuda: 9.0, cudnn: 7.0, cudnn_accepts: 7.0,
         code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX, source: binary wheel tf-cudnn}
      - {versions: 1.8, cuda: 9.0, cudnn: 7.4, cudnn_accepts: 7.0-7,
         code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX, source: wheel memory}
      - {versions: 1.9-1.12.0, cuda: 9.0, cudnn: 7.4, cudnn_accepts: 7.1-7,
         code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX, source: binary wheel memory}
      - {versions: 1.12.2-1.12.3, cuda: 9.0, cudnn: 7.4, cudnn_accepts: 7.1-7, code: 3.7+PTX, source: binary wheel}
      - {versions: 1.13-1.14, cuda: 10.0, cudnn: 7.6, cudnn_accepts: 7.4-7,
         code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX, source: binary wheel tf-table}
      - {versions: 1.15-2.0, cuda: 10.0, cudnn: 7.6, code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX,
         source: binary wheel tf-cudnn}
      - {versions: 2.1-2.2, cuda: 10.1, cudnn: 7.6, code: 3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX,
         source: binary wheel tf-table}
      - {versions: 2.3, cuda: 10.1, cudnn: 7.6, code: 3.5 3.7 5.2 6.0 6.1 7.0+PTX, source: wheel tf-table}
      - {versions: 2.4, cuda: 11.0, cudnn: 8.0, code: 3.5 5.0 6.0 7.0 7.5 8.0+PTX, source: wheel tf-table}
      - {versions: 2.5-2.11, cuda: 11.2, cudnn: 8.1, code: 3.5 5.0 6.0 7.0 7.5 8.0+PTX, source: wheel tf-table}
      - {versions: 2.12-2.13, cuda: 11.8, cudnn: 8.6, code: 3.5 5.0 6.0 7.0 7.5 8.0+PTX, source: wheel tf-table}
      - {versions: 2.14, cuda: 11.8, cudnn: 8.7, code: 3.5 5.0 6.0 7.0 7.5 8.0+PTX, source: wheel}
      - {versions: 2.15, cuda: 12.2, cudnn: 8.9, code: 5.0 6.0 7.0 7.5 8.0+PTX, cards: 5.0-9.0,
         wheels: [nvidia-nccl-cu12==2.16.5], source: wheel tf-blackwell}
      - {versions: 2.16, cuda: 12.3, cudnn: 8.9, code: 5.0 6.0 7.0 8.0 9.0+PTX, cards: 5.0-9.0,
         wheels: [nvidia-nccl-cu12==2.19.3], source: wheel tf-blackwell}
      - {versions: 2.17, cuda: 12.3, cudnn: 8.9, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         wheels: [nvidia-nccl-cu12==2.19.3], source: wheel tf-blackwell}
      - {versions: 2.18, cuda: 12.5, cudnn: 9.3, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         wheels: [nvidia-nccl-cu12==2.21.5], source: wheel tf-blackwell}
      - {versions: 2.19, cuda: 12.5, cudnn: 9.3, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         wheels: [nvidia-nccl-cu12==2.23.4], source: wheel tf-blackwell}
      # These wheels allow any later cuDNN 9, but 9.10 is the last that supports every GPU they have code for.
      - {versions: 2.20, cuda: 12.5, cudnn: 9.10, cudnn_accepts: 9.3-9, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         ptxas: 12.6, wheels: [nvidia-nccl-cu12==2.25.1], source: wheel tf-blackwell xla-ptxas}
      - {versions: 2.21, cuda: 12.5, cudnn: 9.10, cudnn_accepts: 9.3-9, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         ptxas: 12.6, wheels: [nvidia-nccl-cu12==2.27.7], source: wheel tf-blackwell xla-ptxas}
      - {versions: 2.22, cuda: 12.5, cudnn: 9.10, code: 6.0 7.0 8.0 8.9 9.0+PTX, cards: 6.0-9.0,
         ptxas: 12.6, wheels: [nvidia-nccl-cu12==2.30.7, nvidia-nvshmem-cu12==3.2.5],
         source: wheel tf-blackwell xla-ptxas}
    rules:
      - {versions: 1.0-2.0, when: gpu, package: tensorflow-gpu, source: wheel}
      - {versions: 2.1-, when: cpu, package: tensorflow-cpu, source: wheel}
      - {versions: 1.12.2-1.12.3, avoid: its GPU wheel has machine code for capability 3.7 alone, source: wheel}
      - {versions: 2.0-, when: gpu, needs: [compiler], source: tf-guide}
      - {versions: 1.0-2.11, bounds: {protobuf: <3.21}, why: protobuf 4 breaks the import, source: tf-bounds}
      - {versions: 1.0-2.3, bounds: {numpy: <1.20}, why: later numpy breaks symbolic tensors, source: tf-bounds}
      - {versions: 1.0-2.3, bounds: {numpy: <1.19}, soft: true, source: wheel}
      - {versions: 2.4-2.17, bounds: {numpy: <2}, why: numpy 2 breaks the import, source: wheel}
      - {versions: 2.20-2.22, bounds: {numpy: <2.6}, why: numpy 2.6 breaks the import, source: lock wheel}
      - {versions: 1.0-2.4, bounds: {h5py: <3}, why: h5py 3 cannot load saved Keras models, source: tf-bounds}
      - {versions: 2.6, bounds: {keras: <2.7, tensorflow-estimator: <2.7}, why: the minors must match, source: wheel}
      - {versions: 1.6-1.14, bounds: {gast: <0.3}, soft: true, why: gast 0.3 breaks AutoGraph, source: memory}
      - {versions: 1.13-1.14, bounds: {numpy: <1.17}, soft: true, why: later numpy warns on import, source: memory}
      - {versions: 1.0-2.7, requires: [setuptools], source: lock}
      - {versions: 1.4-1.15, requires: [h5py], source: memory}
      # The wheels' own requirements, where they decide which frameworks and pins can share an image.
      - {versions: 2.8-, bounds: {numpy: ">=1.20"}, source: wheel}
      - {versions: 2.12-, bounds: {numpy: ">=1.22", protobuf: ">=3.20.3"}, source: wheel}
      - {versions: 2.14-, bounds: {numpy: ">=1.23.5"}, source: wheel}
      - {versions: 2.18-, bounds: {numpy: ">=1.26"}, source: wheel}
      - {versions: 1.10, bounds: {numpy: <=1.14.5}, source: wheel}
      - {versions: 1.15.4-1.15.5, bounds: {numpy: <1.19}, source: wheel}
      - {versions: 2.0.3-2.0.4, bounds: {numpy: <1.19}, source: wheel}
      - {versions: 2.1.2-2.1.4, bounds: {numpy: <1.19}, source: wheel}
      - {versions: 2.2.1-2.3, bounds: {numpy: <1.19}, source: wheel}
      - {versions: 2.4-2.6, bounds: {numpy: ~=1.19.2, typing-extensions: <3.11}, source: wheel}
      - {versions: 2.12-2.13, bounds: {numpy: <=1.24.3}, source: wheel}
      - {versions: 2.12.1-2.13, bounds: {typing-extensions: <4.6}, source: wheel}
      - {versions: 2.14-2.15.0, bounds: {ml-dtypes: <0.3}, source: wheel}
      - {versions: 2.15.1-2.16, bounds: {ml-dtypes: <0.4}, source: wheel}
      - {versions: 2.17-2.18.0, bounds: {ml-dtypes: <0.5}, source: wheel}
      - {versions: 2.18, bounds: {numpy: <2.1}, source: wheel}
      - {versions: 2.19, bounds: {numpy: <2.2}, source: wheel}
      - {versions: 1.0-1.3, prefers: {keras: 2.0.6}, source: floydhub}
      - {versions: 1.4, prefers: {keras: 2.0.8}, source: floydhub}
      - {versions: 1.5-1.8, prefers: {keras: 2.1.6}, source: floydhub}
      - {versions: 1.9-1.10, prefers: {keras: 2.2.0}, source: floydhub}
      - {versions: 1.11-1.13, prefers: {keras: 2.2.4}, source: floydhub}
      - {versions: 1.14, prefers: {keras: 2.2.5}, source: floydhub}
      - {versions: 1.15-2.2, prefers: {keras: 2.3.1}, source: floydhub}
    releases:
      - {version: 1.0.0, date: 2017-02-15, python: 3.6}
      - {version: 1.0.1, date: 2017-03-08, python: 3.6}
      - {version: 1.1.0, date: 2017-04-21, python: 3.6}
      - {version: 1.2.0, date: 2017-06-15, python: 3.6}
      - {version: 1.2.1, date: 2017-06-30, python: 3.6}
      - {version: 1.3.0, date: 2017-08-16, python: 3.6}
      - {version: 1.4.0, date: 2017-11-01, python: 3.6}
      - {version: 1.4.1, date: 2017-12-08, python: 3.6}
      - {version: 1.5.0, date: 2018-01-26, python: 3.6}
      - {version: 1.5.1, date: 2018-03-20, python: 3.6}
      - {version: 1.6.0, date: 2018-03-01, python: 3.6}
      - {version: 1.7.0, date: 2018-03-29, python: 3.6}
      - {version: 1.7.1, date: 2018-05-08, python: 3.6}
      - {version: 1.8.0, date: 2018-04-28, python: 3.6}
      - {version: 1.9.0, date: 2018-07-12, python: 3.6}
      - {version: 1.10.0, date: 2018-08-08, python: 3.6}
      - {version: 1.10.1, date: 2018-08-24, python: 3.6}
      - {version: 1.11.0, date: 2018-09-27, python: 3.6}
      - {version: 1.12.0, date: 2018-11-06, python: 3.6}
      - {version: 1.12.2, date: 2019-04-18, python: 3.6}
      - {version: 1.12.3, date: 2019-06-21, python: 3.6}
      - {version: 1.13.1, date: 2019-02-26, python: 3.6-3.7}
      - {version: 1.13.2, date: 2019-07-16, python: 3.6-3.7}
      - {version: 1.14.0, date: 2019-06-19, python: 3.6-3.7}
      - {version: 1.15.0, date: 2019-10-16, python: 3.6-3.7}
      - {version: 1.15.2, date: 2020-01-26, python: 3.6-3.7}
      - {version: 1.15.3, date: 2020-05-18, python: 3.6-3.7}
      - {version: 1.15.4, date: 2020-09-24, python: 3.6-3.7}
      - {version: 1.15.5, date: 2021-01-06, python: 3.6-3.7}
      - {version: 2.0.0, date: 2019-09-30, python: 3.6-3.7}
      - {version: 2.0.1, date: 2020-01-26, python: 3.6-3.7}
      - {version: 2.0.2, date: 2020-05-18, python: 3.6-3.7}
      - {version: 2.0.3, date: 2020-09-24, python: 3.6-3.7}
      - {version: 2.0.4, date: 2021-01-06, python: 3.6-3.7}
      - {version: 2.1.0, date: 2020-01-08, python: 3.6-3.7}
      - {version: 2.1.1, date: 2020-05-18, python: 3.6-3.7}
      - {version: 2.1.2, date: 2020-09-24, python: 3.6-3.7}
      - {version: 2.1.3, date: 2021-01-06, python: 3.6-3.7}
      - {version: 2.1.4, date: 2021-06-15, python: 3.6-3.7}
      - {version: 2.2.0, date: 2020-05-07, python: 3.6-3.8}
      - {version: 2.2.1, date: 2020-09-24, python: 3.6-3.8}
      - {version: 2.2.2, date: 2021-01-06, python: 3.6-3.8}
      - {version: 2.2.3, date: 2021-06-15, python: 3.6-3.8}
      - {version: 2.3.0, date: 2020-07-27, python: 3.6-3.8}
      - {version: 2.3.1, date: 2020-09-24, python: 3.6-3.8}
      - {version: 2.3.2, date: 2021-01-06, python: 3.6-3.8}
      - {version: 2.3.3, date: 2021-06-15, python: 3.6-3.8}
      - {version: 2.3.4, date: 2021-08-10, python: 3.6-3.8}
      - {version: 2.4.0, date: 2020-12-14, python: 3.6-3.8}
      - {version: 2.4.1, date: 2021-01-21, python: 3.6-3.8}
      - {version: 2.4.2, date: 2021-06-15, python: 3.6-3.8}
      - {version: 2.4.3, date: 2021-08-10, python: 3.6-3.8}
      - {version: 2.4.4, date: 2021-11-01, python: 3.6-3.8}
      - {version: 2.5.0, date: 2021-05-13, python: 3.6-3.9}
      - {version: 2.5.1, date: 2021-08-10, python: 3.6-3.9}
      - {version: 2.5.2, date: 2021-11-01, python: 3.6-3.9}
      - {version: 2.5.3, date: 2022-02-02, python: 3.7-3.9}
      - {version: 2.6.0, date: 2021-08-11, python: 3.6-3.9}
      - {version: 2.6.1, date: 2021-11-01, python: 3.6-3.9}
      - {version: 2.6.2, date: 2021-11-04, python: 3.6-3.9}
      - {version: 2.6.3, date: 2022-02-02, python: 3.7-3.9}
      - {version: 2.6.4, date: 2022-05-16, python: 3.7-3.9}
      - {version: 2.6.5, date: 2022-05-23, python: 3.7-3.9}
      - {version: 2.7.0, date: 2021-11-04, python: 3.7-3.9}
      - {version: 2.7.1, date: 2022-02-02, python: 3.7-3.9}
      - {version: 2.7.2, date: 2022-05-16, python: 3.7-3.9}
      - {version: 2.7.3, date: 2022-05-23, python: 3.7-3.9}
      - {version: 2.7.4, date: 2022-09-02, python: 3.7-3.9}
      - {version: 2.8.0, date: 2022-02-02, python: 3.7-3.10}
      - {version: 2.8.1, date: 2022-05-16, python: 3.7-3.10}
      - {version: 2.8.2, date: 2022-05-23, python: 3.7-3.10}
      - {version: 2.8.3, date: 2022-09-02, python: 3.7-3.10}
      - {version: 2.8.4, date: 2022-11-16, python: 3.7-3.10}
      - {version: 2.9.0, date: 2022-05-16, python: 3.7-3.10}
      - {version: 2.9.1, date: 2022-05-23, python: 3.7-3.10}
      - {version: 2.9.2, date: 2022-09-03, python: 3.7-3.10}
      - {version: 2.9.3, date: 2022-11-16, python: 3.7-3.10}
      - {version: 2.10.0, date: 2022-09-06, python: 3.7-3.10}
      - {version: 2.10.1, date: 2022-11-16, python: 3.7-3.10}
      - {version: 2.11.0, date: 2022-11-18, python: 3.7-3.10}
      - {version: 2.11.1, date: 2023-03-20, python: 3.8-3.10}
      - {version: 2.12.0, date: 2023-03-22, python: 3.8-3.11}
      - {version: 2.12.1, date: 2023-07-05, python: 3.8-3.11}
      - {version: 2.13.0, date: 2023-07-05, python: 3.8-3.11}
      - {version: 2.13.1, date: 2023-09-26, python: 3.8-3.11}
      - {version: 2.14.0, date: 2023-09-26, python: 3.9-3.11}
      - {version: 2.14.1, date: 2023-11-14, python: 3.9-3.11}
      - {version: 2.15.0, date: 2023-11-14, python: 3.9-3.11}
      - {version: 2.15.0.post1, date: 2023-12-05, python: 3.9-3.11}
      - {version: 2.15.1, date: 2024-03-08, python: 3.9-3.11}
      - {version: 2.16.1, date: 2024-03-09, python: 3.9-3.12}
      - {version: 2.16.2, date: 2024-06-28, python: 3.9-3.12}
      - {version: 2.17.0, date: 2024-07-11, python: 3.9-3.12}
      - {version: 2.17.1, date: 2024-10-24, python: 3.9-3.12}
      - {version: 2.18.0, date: 2024-10-25, python: 3.9-3.12}
      - {version: 2.18.1, date: 2025-03-12, python: 3.9-3.12}
      - {version: 2.19.0, date: 2025-03-12, python: 3.9-3.12}
      - {version: 2.19.1, date: 2025-08-13, python: 3.9-3.12}
      - {version: 2.20.0, date: 2025-08-13, python: 3.9-3.13}
      - {version: 2.21.0, date: 2026-03-06, python: 3.10-3.13}
      - {version: 2.22.0, date: 2026-11-30, python: 3.10-3.14}

  torch:
    title: PyTorch
    names: {pytorch: any}
    companions: {torchvision: vision, torchaudio: audio}
    # A build with no `index` is the one on PyPI. Each bundles its CUDA: `inside` the wheel, or as pinned `wheels`.
    builds:
      - {versions: 1.0, index: cu80, cuda: 8.0, cudnn: 7.1, code: 3.5 5.0+PTX 6.0 6.1, brings: inside,
         source: torch-scripts}
      - {versions: 1.0, cuda: 9.0, cudnn: 7.4, code: 3.5 5.0+PTX 6.0 7.0, brings: inside, source: torch-scripts}
      - {versions: 1.0, index: cu100, cuda: 10.0, cudnn: 7.4, code: 3.5 5.0+PTX 6.0 6.1 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.1, cuda: 9.0, cudnn: 7.5, code: 3.5 5.0+PTX 6.0 7.0, brings: inside, source: binary}
      - {versions: 1.1, index: cu100, cuda: 10.0, cudnn: 7.5, code: 3.5 5.0+PTX 6.0 6.1 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.2, index: cu92, cuda: 9.2, cudnn: 7.6, code: 3.5 5.0+PTX 6.0 6.1 7.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.2, cuda: 10.0, cudnn: 7.6, code: 3.5 5.0+PTX 6.0 6.1 7.0 7.5, brings: inside,
         source: binary}
      - {versions: 1.3.0, index: cu92, cuda: 9.2, cudnn: 7.6, code: 3.5 5.0+PTX 6.0 6.1 7.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.3.0, index: cu100, cuda: 10.0, cudnn: 7.6, code: 3.5 5.0+PTX 6.0 6.1 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.3.0, cuda: 10.1, cudnn: 7.6, code: 3.5 5.0+PTX 6.0 6.1 7.0 7.5, brings: inside,
         source: binary}
      - {versions: 1.3.1-1.5, index: cu92, cuda: 9.2, cudnn: 7.6, code: 3.7+PTX 5.0 6.0 6.1 7.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.3.1-1.4, index: cu100, cuda: 10.0, cudnn: 7.6, code: 3.7+PTX 5.0 6.0 6.1 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.3.1-1.4, cuda: 10.1, cudnn: 7.6, code: 3.7+PTX 5.0 6.0 6.1 7.0 7.5, brings: inside,
         source: binary}
      - {versions: 1.5, index: cu101, cuda: 10.1, cudnn: 7.6, code: 3.7+PTX 5.0 6.0 6.1 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.5, cuda: 10.2, cudnn: 7.6, code: 3.7+PTX 5.0 6.0 6.1 7.0 7.5, brings: inside,
         source: binary}
      - {versions: 1.6-1.7, index: cu92, cuda: 9.2, cudnn: 7.6, code: 3.7 5.0 6.0 7.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.6, index: cu101, cuda: 10.1, cudnn: 7.6, code: 3.7 5.0 6.0 7.0 7.5, brings: inside, source: memory}
      - {versions: 1.6-1.7, cuda: 10.2, cudnn: 7.6, code: 3.7 5.0 6.0 7.0 7.5, brings: inside, source: binary}
      - {versions: 1.7, index: cu101, cuda: 10.1, cudnn: 7.6, code: 3.7 5.0 6.0 7.0 7.5, brings: inside,
         source: torch-scripts}
      - {versions: 1.7, index: cu110, cuda: 11.0, cudnn: 8.0, code: 3.7 5.0 6.0 7.0 7.5 8.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.8.0, cuda: 10.2, cudnn: 7.6, code: 3.7 5.0 6.0 7.0, brings: inside, source: binary,
         faults: [{cards: 7.5, why: matrix multiplication fails in its CUDA 10.2 build, source: torch-cublas}]}
      - {versions: 1.8.1-1.12, cuda: 10.2, cudnn: 7.6, code: 3.7 5.0 6.0 7.0, brings: inside, source: binary}
      - {versions: 1.8, index: cu111, cuda: 11.1, cudnn: 8.0, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         faults: [{cards: 6, why: matrix multiplication fails or gives wrong numbers in its CUDA 11.1 build,
                   source: torch-cublas}], source: torch-scripts}
      - {versions: 1.9-1.10, index: cu111, cuda: 11.1, cudnn: 8.0, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         source: torch-scripts}
      - {versions: 1.8.1, index: cu101, cuda: 10.1, cudnn: 7.6, code: 3.7 5.0 6.0 7.0, brings: inside,
         source: torch-scripts}
      - {versions: 1.10-1.11, index: cu113, cuda: 11.3, cudnn: 8.2, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         source: torch-scripts}
      - {versions: 1.11, index: cu115, cuda: 11.5, cudnn: 8.3, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         source: torch-scripts}
      - {versions: 1.12, index: cu113, cuda: 11.3, cudnn: 8.3, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         source: torch-scripts}
      - {versions: 1.12-1.13, index: cu116, cuda: 11.6, cudnn: 8.3, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: inside,
         source: torch-scripts}
      - {versions: 1.13, cuda: 11.7, cudnn: 8.5, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: wheels,
         lacks: [nvidia-cuda-cupti-cu11==11.7.101, nvidia-cufft-cu11==10.9.0.58, nvidia-curand-cu11==10.2.10.91,
         nvidia-cusolver-cu11==11.4.0.1, nvidia-cusparse-cu11==11.7.4.91], source: torch-scripts}
      - {versions: 2.0, cuda: 11.7, cudnn: 8.5, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6, brings: wheels,
         source: torch-scripts}
      - {versions: 2.0-2.1, index: cu118, cuda: 11.8, cudnn: 8.7, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: inside,
         source: torch-scripts}
      - {versions: 2.1-2.3, cuda: 12.1, cudnn: 8.9, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         wheels: [nvidia-nvjitlink-cu12==12.1.105], source: torch-scripts}
      - {versions: 2.2-2.3, index: cu118, cuda: 11.8, cudnn: 8.7, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.4-2.5, index: cu118, cuda: 11.8, cudnn: 9.1, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.4, cuda: 12.1, cudnn: 9.1, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         wheels: [nvidia-nvjitlink-cu12==12.1.105], source: torch-scripts}
      - {versions: 2.4, index: cu124, cuda: 12.4, cudnn: 9.1, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.5, index: cu121, cuda: 12.1, cudnn: 9.1, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         wheels: [nvidia-nvjitlink-cu12==12.1.105], source: torch-scripts}
      - {versions: 2.5, cuda: 12.4, cudnn: 9.1, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.6-2.7, index: cu118, cuda: 11.8, cudnn: 9.1, code: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: memory}
      - {versions: 2.6, cuda: 12.4, cudnn: 9.1, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels, source: memory}
      - {versions: 2.6, index: cu126, cuda: 12.6, cudnn: 9.5, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: memory}
      - {versions: 2.7, cuda: 12.6, cudnn: 9.5, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels, source: memory}
      - {versions: 2.7, index: cu128, cuda: 12.8, cudnn: 9.7, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-users}
      - {versions: 2.8, index: cu126, cuda: 12.6, cudnn: 9.10, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-release}
      - {versions: 2.8, cuda: 12.8, cudnn: 9.10, code: 7.0 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         source: torch-release}
      - {versions: 2.8, index: cu129, cuda: 12.9, cudnn: 9.10, code: 7.0 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-scripts}
      - {versions: 2.9-2.10, index: cu126, cuda: 12.6, cudnn: 9.10, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.9-2.10, cuda: 12.8, cudnn: 9.10, code: 7.0 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         source: torch-scripts}
      - {versions: 2.9, index: cu130, cuda: 13.0, cudnn: 9.13, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-scripts}
      - {versions: 2.10, index: cu130, cuda: 13.0, cudnn: 9.15, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-scripts}
      - {versions: 2.11-2.14, index: cu126, cuda: 12.6, cudnn: 9.10, code: 5.0 6.0 7.0 7.5 8.0 8.6 9.0, brings: wheels,
         source: torch-release}
      - {versions: 2.11, index: cu128, cuda: 12.8, cudnn: 9.17, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         source: torch-release}
      - {versions: 2.11, index: cu129, cuda: 12.9, cudnn: 9.19, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         assumed: true, source: torch-users}
      - {versions: 2.11, cuda: 13.0, cudnn: 9.19, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-release}
      - {versions: 2.12-2.13, cuda: 13.0, cudnn: 9.20, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-release}
      - {versions: 2.12-2.13, index: cu132, cuda: 13.2, cudnn: 9.20, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX,
         brings: wheels, source: torch-release}
      - {versions: 2.13, index: cu129, cuda: 12.9, cudnn: 9.20, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         assumed: true, source: torch-users}
      - {versions: 2.14, cuda: 13.0, cudnn: 9.24, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-release}
      - {versions: 2.14, index: cu132, cuda: 13.2, cudnn: 9.24, code: 7.5 8.0 8.6 9.0 10.0 12.0+PTX, brings: wheels,
         source: torch-release}
      - {versions: 2.15, index: cu130, cuda: 13.0, cudnn: 9.26, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         assumed: true, source: torch-users}
      - {versions: 2.15, cuda: 13.2, cudnn: 9.26, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels, source: wheel}
      - {versions: 2.15, index: cu134, cuda: 13.4, cudnn: 9.26, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels,
         assumed: true, source: torch-users}
      - {versions: 2.16, cuda: 13.2, cudnn: 9.28, code: 7.5 8.0 8.6 9.0 10.0 12.0, brings: wheels, source: wheel}
    rules:
      - {versions: 1.0-, when: cpu, index: cpu, source: torch-scripts}
      - {versions: 1.2-, tagged: true, source: torch-scripts}
      # Pure Python, and yanked from PyPI; an exact pin still finds them.
      - {versions: 1.0-1.1, also_with: {torchvision: [0.2.2.post3, 0.2.2, 0.2.1, 0.2.0]}, source: pypi memory}
      - {versions: 1.0-, requires: [numpy, setuptools], source: lock}
      - {versions: 1.0-2.2, bounds: {numpy: <2}, why: the wheel was built against numpy 1, source: memory}
      # Later releases lack modules that torch's cpp_extension and torchvision import.
      - {versions: 1.0-2.4, bounds: {setuptools: <70}, soft: true, source: memory}
      - {versions: 1.0-1.3, bounds: {pillow: <7}, soft: true, source: memory}
      - {versions: 2.2-, bounds: {typing-extensions: ">=4.8"}, source: wheel}
      # torch.compile builds C++ for the CPU, and Triton builds a launcher in C. Some eager GPU calls use Triton too.
      - {versions: 2.0-, debian: [g++], source: torch-compile}
      - {versions: 2.0-2.11, when: gpu, triton_ptxas: 12, source: triton-ptxas}
      - {versions: 2.12-, when: gpu, triton_ptxas: 13, source: triton-ptxas}
      - {versions: 2.0, compiles_on: 3.8-3.10, source: torch-compile}
      - {versions: 2.1-2.3, compiles_on: 3.8-3.11, source: torch-compile}
      - {versions: 2.4-2.5, compiles_on: 3.8-3.12, source: torch-compile}
      - {versions: 2.6-2.9, compiles_on: 3.9-3.13, source: torch-compile}
    releases:
      - {version: 1.0.0, date: 2018-12-07, python: 3.6-3.7}
      - {version: 1.0.1, date: 2019-02-05, python: 3.6-3.7}
      - {version: 1.1.0, date: 2019-04-30, python: 3.6-3.7, with: {torchvision: 0.3.0}}
      - {version: 1.2.0, date: 2019-08-08, python: 3.6-3.7, with: {torchvision: 0.4.0, torchaudio: 0.3.0}}
      - {version: 1.3.0, date: 2019-10-10, python: 3.6-3.7, with: {torchvision: 0.4.1, torchaudio: 0.3.1}}
      - {version: 1.3.1, date: 2019-11-07, python: 3.6-3.7, with: {torchvision: 0.4.2, torchaudio: 0.3.2}}
      - {version: 1.4.0, date: 2020-01-15, python: 3.6-3.8, with: {torchvision: 0.5.0, torchaudio: 0.4.0}}
      - {version: 1.5.0, date: 2020-04-21, python: 3.6-3.8, with: {torchvision: 0.6.0, torchaudio: 0.5.0}}
      - {version: 1.5.1, date: 2020-06-18, python: 3.6-3.8, with: {torchvision: 0.6.1, torchaudio: 0.5.1}}
      - {version: 1.6.0, date: 2020-07-28, python: 3.6-3.8, with: {torchvision: 0.7.0, torchaudio: 0.6.0}}
      - {version: 1.7.0, date: 2020-10-27, python: 3.6-3.8, with: {torchvision: 0.8.1, torchaudio: 0.7.0}}
      - {version: 1.7.1, date: 2020-12-10, python: 3.6-3.9, with: {torchvision: 0.8.2, torchaudio: 0.7.2}}
      - {version: 1.8.0, date: 2021-03-04, python: 3.6-3.9, with: {torchvision: 0.9.0, torchaudio: 0.8.0}}
      - {version: 1.8.1, date: 2021-03-25, python: 3.6-3.9, with: {torchvision: 0.9.1, torchaudio: 0.8.1}}
      - {version: 1.9.0, date: 2021-06-15, python: 3.6-3.9, with: {torchvision: 0.10.0, torchaudio: 0.9.0}}
      - {version: 1.9.1, date: 2021-09-20, python: 3.6-3.9, with: {torchvision: 0.10.1, torchaudio: 0.9.1}}
      - {version: 1.10.0, date: 2021-10-21, python: 3.6-3.9, with: {torchvision: 0.11.1, torchaudio: 0.10.0}}
      - {version: 1.10.1, date: 2021-12-15, python: 3.6-3.9, with: {torchvision: 0.11.2, torchaudio: 0.10.1}}
      - {version: 1.10.2, date: 2022-01-27, python: 3.6-3.9, with: {torchvision: 0.11.3, torchaudio: 0.10.2},
         with_python: 3.7-3.9}
      - {version: 1.11.0, date: 2022-03-10, python: 3.7-3.10, with: {torchvision: 0.12.0, torchaudio: 0.11.0}}
      - {version: 1.12.0, date: 2022-06-28, python: 3.7-3.10, with: {torchvision: 0.13.0, torchaudio: 0.12.0}}
      - {version: 1.12.1, date: 2022-08-05, python: 3.7-3.10, with: {torchvision: 0.13.1, torchaudio: 0.12.1}}
      - {version: 1.13.0, date: 2022-10-28, python: 3.7-3.11, with: {torchvision: 0.14.0, torchaudio: 0.13.0},
         with_python: 3.7-3.10}
      - {version: 1.13.1, date: 2022-12-15, python: 3.7-3.11, with: {torchvision: 0.14.1, torchaudio: 0.13.1},
         with_python: 3.7-3.10}
      - {version: 2.0.0, date: 2023-03-15, python: 3.8-3.11, with: {torchvision: 0.15.1, torchaudio: 2.0.1}}
      - {version: 2.0.1, date: 2023-05-08, python: 3.8-3.11, with: {torchvision: 0.15.2, torchaudio: 2.0.2}}
      - {version: 2.1.0, date: 2023-10-04, python: 3.8-3.11, with: {torchvision: 0.16.0, torchaudio: 2.1.0}}
      - {version: 2.1.1, date: 2023-11-15, python: 3.8-3.11, with: {torchvision: 0.16.1, torchaudio: 2.1.1}}
      - {version: 2.1.2, date: 2023-12-14, python: 3.8-3.11, with: {torchvision: 0.16.2, torchaudio: 2.1.2}}
      - {version: 2.2.0, date: 2024-01-30, python: 3.8-3.12, with: {torchvision: 0.17.0, torchaudio: 2.2.0}}
      - {version: 2.2.1, date: 2024-02-22, python: 3.8-3.12, with: {torchvision: 0.17.1, torchaudio: 2.2.1}}
      - {version: 2.2.2, date: 2024-03-27, python: 3.8-3.12, with: {torchvision: 0.17.2, torchaudio: 2.2.2}}
      - {version: 2.3.0, date: 2024-04-24, python: 3.8-3.12, with: {torchvision: 0.18.0, torchaudio: 2.3.0}}
      - {version: 2.3.1, date: 2024-06-05, python: 3.8-3.12, with: {torchvision: 0.18.1, torchaudio: 2.3.1}}
      - {version: 2.4.0, date: 2024-07-24, python: 3.8-3.12, with: {torchvision: 0.19.0, torchaudio: 2.4.0}}
      - {version: 2.4.1, date: 2024-09-04, python: 3.8-3.12, with: {torchvision: 0.19.1, torchaudio: 2.4.1}}
      - {version: 2.5.0, date: 2024-10-17, python: 3.9-3.13, with: {torchvision: 0.20.0, torchaudio: 2.5.0},
         with_python: 3.9-3.12}
      - {version: 2.5.1, date: 2024-10-29, python: 3.9-3.13, with: {torchvision: 0.20.1, torchaudio: 2.5.1},
         with_python: 3.9-3.12}
      - {version: 2.6.0, date: 2025-01-29, python: 3.9-3.13, with: {torchvision: 0.21.0, torchaudio: 2.6.0}}
      - {version: 2.7.0, date: 2025-04-23, python: 3.9-3.13, with: {torchvision: 0.22.0, torchaudio: 2.7.0}}
      - {version: 2.7.1, date: 2025-06-04, python: 3.9-3.13, with: {torchvision: 0.22.1, torchaudio: 2.7.1}}
      - {version: 2.8.0, date: 2025-08-06, python: 3.9-3.13, with: {torchvision: 0.23.0, torchaudio: 2.8.0}}
      - {version: 2.9.0, date: 2025-10-15, python: 3.10-3.14, with: {torchvision: 0.24.0, torchaudio: 2.9.0}}
      - {version: 2.9.1, date: 2025-11-12, python: 3.10-3.14, with: {torchvision: 0.24.1, torchaudio: 2.9.1}}
      - {version: 2.10.0, date: 2026-01-21, python: 3.10-3.14, with: {torchvision: 0.25.0, torchaudio: 2.10.0}}
      - {version: 2.11.0, date: 2026-03-23, python: 3.10-3.14, with: {torchvision: 0.26.0, torchaudio: 2.11.0}}
      - {version: 2.12.0, date: 2026-05-13, python: 3.10-3.14, with: {torchvision: 0.27.0, torchaudio: 2.11.1}}
      - {version: 2.12.1, date: 2026-06-17, python: 3.10-3.14, with: {torchvision: 0.27.1, torchaudio: 2.11.1}}
      - {version: 2.13.0, date: 2026-07-08, python: 3.10-3.14, with: {torchvision: 0.28.0, torchaudio: 2.11.1}}
      - {version: 2.14.0, date: 2026-09-02, python: 3.10-3.14, with: {torchvision: 0.29.0, torchaudio: 2.11.1}}
      - {version: 2.14.1, date: 2026-09-30, python: 3.10-3.14, with: {torchvision: 0.29.1, torchaudio: 2.11.1}}
      - {version: 2.15.0, date: 2026-10-28, python: 3.11-3.15, with: {torchvision: 0.29.2, torchaudio: 2.11.1}}
      - {version: 2.16.0, date: 2026-12-17, python: 3.11-3.15, with: {torchvision: 0.29.2, torchaudio: 2.11.1}}

  jax:
    title: JAX
    extras: {cuda: "12", cuda12: "12", cuda12-pip: "12", cuda12-local: "12", cuda13: "13", cuda13-local: "13", cpu: cpu}
    builds:
      - {versions: 0.4.22-0.4.23, cuda: 12.2, cudnn: 8.9, code: 5.0 6.0 7.0 8.0 9.0+PTX, cards: 5.2-9.0,
         plugin: jax-cuda12-plugin, wheels: [nvidia-nccl-cu12==2.19.3], source: jax-source wheel}
      - {versions: 0.4.24-0.4.25, cuda: 12.3, cudnn: 8.9, code: 5.0 6.0 7.0 8.0 9.0+PTX, cards: 5.2-9.0,
         plugin: jax-cuda12-plugin, wheels: [nvidia-nccl-cu12==2.19.3], source: jax-source wheel}
      - {versions: 0.4.26-0.4.28, cuda: 12.3, cuda_accepts: 12.1-12, cudnn: 8.9, code: 5.0 6.0 7.0 8.0 9.0+PTX,
         cards: 5.2-9.0, plugin: jax-cuda12-plugin, wheels: [nvidia-nccl-cu12==2.19.3], source: jax-source wheel}
      - {versions: 0.4.29-0.4.35, cuda: 12.3, cuda_accepts: 12.1-12, cudnn: 9.10, cudnn_accepts: 9.1-9,
         code: 5.0 6.0 7.0 8.0 9.0+PTX, cards: 5.2-9.0, plugin: jax-cuda12-plugin,
         wheels: [nvidia-nccl-cu12==2.23.4], source: jax-source wheel}
      - {versions: 0.4.36-0.5, cuda: 12.6, cuda_accepts: 12.1-12, ptxas: 12.6, cudnn: 9.10, cudnn_accepts: 9.1-9,
         code: 5.0 6.0 7.0 8.0 9.0+PTX, cards: 5.2-9.0, plugin: jax-cuda12-plugin,
         wheels: [nvidia-nccl-cu12==2.23.4], source: jax-source wheel}
      - {versions: 0.6-0.7.0, cuda: 12.8, cuda_accepts: 12.1-12.8, ptxas: 12.6, cudnn: 9.10, cudnn_accepts: 9.8-9,
         code: 5.0 6.0 7.0 8.0 9.0 10.0 12.0+PTX, cards: 5.2-, compiles: true, plugin: jax-cuda12-plugin,
         wheels: [nvidia-nccl-cu12==2.27.7, nvidia-nvshmem-cu12==3.2.5], source: jax-source wheel}
      - {versions: 0.7.1-0.10, cuda: 12.9, cuda_accepts: 12.1-12, ptxas: 12.6, cudnn: 9.10, cudnn_accepts: 9.8-9,
         code: 5.0 6.0 7.0 8.0 9.0 10.0 12.0+PTX, cards: 5.2-, compiles: true, plugin: jax-cuda12-plugin,
         wheels: [nvidia-nccl-cu12==2.27.7, nvidia-nvshmem-cu12==3.2.5], source: jax-source wheel}
      - {versions: 0.11-0.12, cuda: 12.9, cuda_accepts: 12.1-12, ptxas: 12.6, cudnn: 9.10,
         code: 5.0 6.0 7.0 8.0 9.0 10.0 12.0+PTX, cards: 5.2-, compiles: true, plugin: jax-cuda12-plugin,
         wheels: [nvidia-nccl-cu12==2.27.7, nvidia-nvshmem-cu12==3.2.5], source: jax-source wheel}
      - {versions: 0.7.2-0.12, cuda: 13.0, cudnn: 9.12, code: 7.5 8.0 9.0 10.0 12.0+PTX, plugin: jax-cuda13-plugin,
         compiles: true, wheels: [nvidia-nccl-cu13==2.27.7, nvidia-nvshmem-cu13==3.3.20], source: jax-source wheel}
    rules:
      - {versions: 0.4-, runtime: jaxlib, source: wheel}
      - {versions: 0.4-, when: gpu, needs: [compiler], source: wheel}
      - {versions: 0.4.22, when: gpu, missing: "jax-cuda12-pjrt 0.4.22, which PyPI does not list", source: lock}
      - {versions: 0.4.22-0.4.25, bounds: {numpy: <2, scipy: <1.13}, why: later ones break the import, source: memory}
      - {versions: 0.4-, bounds: {numpy: ">=1.22"}, source: wheel}
      - {versions: 0.4.31-, bounds: {numpy: ">=1.24"}, source: wheel}
      - {versions: 0.5-, bounds: {numpy: ">=1.25"}, source: wheel}
      - {versions: 0.7.2-, bounds: {numpy: ">=2"}, source: wheel}
      - {versions: 0.11-, bounds: {numpy: ">=2.1"}, source: wheel}
      - {versions: 0.12-, bounds: {numpy: ">=2.2"}, source: wheel}
      - {versions: 0.4.29, bounds: {ml-dtypes: ">=0.4"}, source: wheel}
      - {versions: 0.4.35-, bounds: {ml-dtypes: ">=0.4"}, source: wheel}
      - {versions: 0.6-, bounds: {ml-dtypes: ">=0.5"}, source: wheel}
    releases:
      - {version: 0.4.22, date: 2023-12-14, python: 3.9-3.12}
      - {version: 0.4.23, date: 2023-12-14, python: 3.9-3.12}
      - {version: 0.4.24, date: 2024-02-07, python: 3.9-3.12}
      - {version: 0.4.25, date: 2024-02-26, python: 3.9-3.12}
      - {version: 0.4.26, date: 2024-04-03, python: 3.9-3.12}
      - {version: 0.4.27, date: 2024-05-07, python: 3.9-3.12}
      - {version: 0.4.28, date: 2024-05-09, python: 3.9-3.12}
      - {version: 0.4.29, date: 2024-06-10, python: 3.9-3.12}
      - {version: 0.4.30, date: 2024-06-18, python: 3.9-3.12}
      - {version: 0.4.31, date: 2024-07-30, python: 3.10-3.12}
      - {version: 0.4.33, date: 2024-09-16, python: 3.10-3.12}
      - {version: 0.4.34, date: 2024-10-04, python: 3.10-3.13}
      - {version: 0.4.35, date: 2024-10-22, python: 3.10-3.13}
      - {version: 0.4.36, date: 2024-12-05, python: 3.10-3.13}
      - {version: 0.4.37, date: 2024-12-10, python: 3.10-3.13, runtime: 0.4.36}
      - {version: 0.4.38, date: 2024-12-17, python: 3.10-3.13}
      - {version: 0.5.0, date: 2025-01-17, python: 3.10-3.13}
      - {version: 0.5.1, date: 2025-02-24, python: 3.10-3.13}
      - {version: 0.5.2, date: 2025-03-05, python: 3.10-3.13, runtime: 0.5.1}
      - {version: 0.5.3, date: 2025-03-19, python: 3.10-3.13}
      - {version: 0.6.0, date: 2025-04-17, python: 3.10-3.13}
      - {version: 0.6.1, date: 2025-05-21, python: 3.10-3.13}
      - {version: 0.6.2, date: 2025-06-17, python: 3.10-3.13}
      - {version: 0.7.0, date: 2025-07-22, python: 3.11-3.13}
      - {version: 0.7.1, date: 2025-08-20, python: 3.11-3.14}
      - {version: 0.7.2, date: 2025-09-16, python: 3.11-3.14}
      - {version: 0.8.0, date: 2025-10-15, python: 3.11-3.14}
      - {version: 0.8.1, date: 2025-11-18, python: 3.11-3.14}
      - {version: 0.8.2, date: 2025-12-18, python: 3.11-3.14}
      - {version: 0.8.3, date: 2026-01-29, python: 3.11-3.14}
      - {version: 0.9.0, date: 2026-01-20, python: 3.11-3.14}
      - {version: 0.9.0.1, date: 2026-02-05, python: 3.11-3.14}
      - {version: 0.9.1, date: 2026-03-02, python: 3.11-3.14}
      - {version: 0.9.2, date: 2026-03-18, python: 3.11-3.14}
      - {version: 0.10.0, date: 2026-04-22, python: 3.11-3.14}
      - {version: 0.10.1, date: 2026-05-20, python: 3.11-3.14}
      - {version: 0.10.2, date: 2026-06-17, python: 3.11-3.14}
      - {version: 0.11.0, date: 2026-07-16, python: 3.12-3.14}
      - {version: 0.11.1, date: 2026-08-17, python: 3.12-3.15}
      - {version: 0.11.2, date: 2026-09-17, python: 3.12-3.15}
      - {version: 0.12.0, date: 2026-10-19, python: 3.12-3.15}
      - {version: 0.12.0.1, date: 2026-10-21, python: 3.12-3.15}
      - {version: 0.12.1, date: 2026-11-18, python: 3.12-3.15}

  keras:
    title: Keras
    # Back ends are tried in this order if the request names none.
    backends: [tensorflow, jax, torch, theano]
    backend_variable: KERAS_BACKEND
    rules:
      - {versions: 1.0-1.2.1, runs_on: {theano: 0.8-0.9}, source: memory}
      - {versions: 1.2.2, runs_on: {tensorflow: 1.0-1.3, theano: 0.8-0.9}, source: memory}
      - {versions: 2.0, runs_on: {tensorflow: 1.0-1.4, theano: 0.8-0.9}, source: floydhub}
      - {versions: 2.1, runs_on: {tensorflow: 1.2-1.15, theano: 0.9-1.0}, source: floydhub memory}
      - {versions: 2.2.0-2.2.2, runs_on: {tensorflow: 1.5-1.10, theano: 1.0}, source: floydhub lock}
      - {versions: 2.2.3-2.2.4, runs_on: {tensorflow: 1.5-1.15, theano: 1.0}, source: floydhub memory}
      - {versions: 2.2.5, runs_on: {tensorflow: 1.13-1.15, theano: 1.0}, source: floydhub memory}
      - {versions: 2.3, runs_on: {tensorflow: 1.14-2.2, theano: 1.0}, source: floydhub memory}
      - {versions: 2.4, runs_on: {tensorflow: 2.2-2.4}, source: wheel}
      - {versions: 2.6, runs_on: {tensorflow: 2.6}, source: wheel}
      - {versions: 2.7, runs_on: {tensorflow: 2.7}, source: wheel}
      - {versions: 2.8, runs_on: {tensorflow: 2.8}, source: wheel}
      - {versions: 2.9, runs_on: {tensorflow: 2.9}, source: wheel}
      - {versions: 2.10, runs_on: {tensorflow: 2.10}, source: wheel}
      - {versions: 2.11, runs_on: {tensorflow: 2.11}, source: wheel}
      - {versions: 2.12, runs_on: {tensorflow: 2.12}, source: wheel}
      - {versions: 2.13, runs_on: {tensorflow: 2.13}, source: wheel}
      - {versions: 2.14, runs_on: {tensorflow: 2.14}, source: wheel}
      - {versions: 2.15, runs_on: {tensorflow: 2.15}, source: wheel}
      - {versions: 3.0-3.1, runs_on: {tensorflow: 2.16, jax: 0.4.20-, torch: 2.1-}, source: keras-readme wheel}
      - {versions: 3.2-3.4, runs_on: {tensorflow: 2.16-2.17, jax: 0.4.20-, torch: 2.1-}, source: keras-readme wheel}
      - {versions: 3.5-3.9, runs_on: {tensorflow: 2.16-2.19, jax: 0.4.20-, torch: 2.1-}, source: keras-readme wheel}
      - {versions: 3.10-3.11, runs_on: {tensorflow: 2.16-2.20, jax: 0.4.20-, torch: 2.1-}, source: keras-readme wheel}
      - {versions: 3.12-, runs_on: {tensorflow: 2.16-, jax: 0.4.20-, torch: 2.1-}, source: keras-readme wheel}
      - {versions: 1.0-2.0.6, built_from_source: [theano, pyyaml, six], source: pypi}
      - {versions: 2.0.7, requires: [theano], source: wheel}
      - {versions: 1.0-2.4, requires: [h5py], bounds: {h5py: <3}, why: h5py 3 cannot load saved Keras models,
         source: tf-bounds}
      - {versions: 3.0-, requires: [packaging], source: memory}
      # h5py has no wheel for Python 3.15.
      - {versions: 3.0-, python: 3.6-3.14, source: lock}
    releases:
      - {version: 1.0.0, date: 2016-04-11, python: 3.6-}
      - {version: 1.0.1, date: 2016-04-16, python: 3.6-}
      - {version: 1.0.2, date: 2016-04-29, python: 3.6-}
      - {version: 1.0.3, date: 2016-05-15, python: 3.6-}
      - {version: 1.0.4, date: 2016-06-06, python: 3.6-}
      - {version: 1.0.5, date: 2016-06-27, python: 3.6-}
      - {version: 1.0.6, date: 2016-07-16, python: 3.6-}
      - {version: 1.0.7, date: 2016-08-08, python: 3.6-}
      - {version: 1.0.8, date: 2016-08-28, python: 3.6-}
      - {version: 1.1.0, date: 2016-09-19, python: 3.6-}
      - {version: 1.1.1, date: 2016-10-31, python: 3.6-}
      - {version: 1.1.2, date: 2016-11-26, python: 3.6-}
      - {version: 1.2.0, date: 2016-12-19, python: 3.6-}
      - {version: 1.2.1, date: 2017-01-20, python: 3.6-}
      - {version: 1.2.2, date: 2017-02-10, python: 3.6-}
      - {version: 2.0.0, date: 2017-03-14, python: 3.6-}
      - {version: 2.0.1, date: 2017-03-16, python: 3.6-}
      - {version: 2.0.2, date: 2017-03-21, python: 3.6-}
      - {version: 2.0.3, date: 2017-04-09, python: 3.6-}
      - {version: 2.0.4, date: 2017-04-29, python: 3.6-}
      - {version: 2.0.5, date: 2017-06-12, python: 3.6-}
      - {version: 2.0.6, date: 2017-07-07, python: 3.6-}
      - {version: 2.0.7, date: 2017-08-21, python: 3.6-}
      - {version: 2.0.8, date: 2017-08-25, python: 3.6-}
      - {version: 2.0.9, date: 2017-11-01, python: 3.6-}
      - {version: 2.1.0, date: 2017-11-13, python: 3.6-}
      - {version: 2.1.1, date: 2017-11-14, python: 3.6-}
      - {version: 2.1.2, date: 2017-12-01, python: 3.6-}
      - {version: 2.1.3, date: 2018-01-16, python: 3.6-}
      - {version: 2.1.4, date: 2018-02-14, python: 3.6-}
      - {version: 2.1.5, date: 2018-03-06, python: 3.6-}
      - {version: 2.1.6, date: 2018-04-23, python: 3.6-}
      - {version: 2.2.0, date: 2018-06-06, python: 3.6-}
      - {version: 2.2.1, date: 2018-07-27, python: 3.6-}
      - {version: 2.2.2, date: 2018-07-28, python: 3.6-}
      - {version: 2.2.3, date: 2018-10-01, python: 3.6-}
      - {version: 2.2.4, date: 2018-10-03, python: 3.6-}
      - {version: 2.2.5, date: 2019-08-22, python: 3.6-}
      - {version: 2.3.0, date: 2019-09-17, python: 3.6-}
      - {version: 2.3.1, date: 2019-10-07, python: 3.6-}
      - {version: 2.4.0, date: 2020-06-17, python: 3.6-}
      - {version: 2.4.1, date: 2020-06-18, python: 3.6-}
      - {version: 2.4.2, date: 2020-06-19, python: 3.6-}
      - {version: 2.4.3, date: 2020-06-24, python: 3.6-}
      - {version: 2.6.0, date: 2021-08-09, python: 3.6-}
      - {version: 2.7.0, date: 2021-11-03, python: 3.6-}
      - {version: 2.8.0, date: 2022-01-31, python: 3.6-}
      - {version: 2.9.0, date: 2022-05-13, python: 3.6-}
      - {version: 2.10.0, date: 2022-09-02, python: 3.6-}
      - {version: 2.11.0, date: 2022-11-14, python: 3.7-}
      - {version: 2.12.0, date: 2023-03-20, python: 3.8-}
      - {version: 2.13.1, date: 2023-06-27, python: 3.8-}
      - {version: 2.14.0, date: 2023-09-11, python: 3.9-}
      - {version: 2.15.0, date: 2023-11-07, python: 3.8-}
      - {version: 3.0.0, date: 2023-11-28, python: 3.9-}
      - {version: 3.0.1, date: 2023-12-06, python: 3.9-}
      - {version: 3.0.2, date: 2023-12-21, python: 3.9-}
      - {version: 3.0.3, date: 2024-01-20, python: 3.9-}
      - {version: 3.0.4, date: 2024-01-20, python: 3.9-}
      - {version: 3.0.5, date: 2024-02-14, python: 3.9-}
      - {version: 3.1.0, date: 2024-03-18, python: 3.9-}
      - {version: 3.1.1, date: 2024-03-19, python: 3.9-}
      - {version: 3.2.0, date: 2024-04-08, python: 3.9-}
      - {version: 3.2.1, date: 2024-04-10, python: 3.9-}
      - {version: 3.3.0, date: 2024-04-22, python: 3.9-}
      - {version: 3.3.1, date: 2024-04-22, python: 3.9-}
      - {version: 3.3.2, date: 2024-04-22, python: 3.9-}
      - {version: 3.3.3, date: 2024-04-26, python: 3.9-}
      - {version: 3.4.0, date: 2024-06-25, python: 3.9-}
      - {version: 3.4.1, date: 2024-06-26, python: 3.9-}
      - {version: 3.5.0, date: 2024-08-12, python: 3.9-}
      - {version: 3.6.0, date: 2024-10-03, python: 3.9-}
      - {version: 3.7.0, date: 2024-11-26, python: 3.9-}
      - {version: 3.8.0, date: 2025-01-07, python: 3.9-}
      - {version: 3.9.0, date: 2025-03-04, python: 3.9-}
      - {version: 3.9.1, date: 2025-03-26, python: 3.9-}
      - {version: 3.9.2, date: 2025-04-02, python: 3.9-}
      - {version: 3.10.0, date: 2025-05-19, python: 3.9-}
      - {version: 3.11.0, date: 2025-07-30, python: 3.10-}
      - {version: 3.11.1, date: 2025-07-31, python: 3.10-}
      - {version: 3.11.2, date: 2025-08-11, python: 3.10-}
      - {version: 3.11.3, date: 2025-08-21, python: 3.10-}
      - {version: 3.12.0, date: 2025-10-27, python: 3.10-}
      - {version: 3.12.1, date: 2026-01-30, python: 3.10-}
      - {version: 3.12.2, date: 2026-05-07, python: 3.10-}
      - {version: 3.12.3, date: 2026-06-26, python: 3.10-}
      - {version: 3.12.4, date: 2026-07-29, python: 3.10-}
      - {version: 3.13.0, date: 2025-12-17, python: 3.11-}
      - {version: 3.13.1, date: 2026-01-14, python: 3.11-}
      - {version: 3.13.2, date: 2026-01-30, python: 3.11-}
      - {version: 3.14.0, date: 2026-04-03, python: 3.11-}
      - {version: 3.14.1, date: 2026-05-07, python: 3.11-}
      - {version: 3.15.0, date: 2026-06-24, python: 3.11-}
      - {version: 3.15.1, date: 2026-07-29, python: 3.11-}
      - {version: 3.16.0, date: 2026-12-03, python: 3.11-}

  theano:
    title: Theano
    # Theano compiles its kernels on first use, so its builds list no code.
    builds:
      # Theano's reductions assume that a warp's threads run in lockstep, which is true only up to Pascal.
      - {versions: 0.8, cuda: 11.8, cuda_accepts: 11.8, cudnn: "", cards: 3.5-6.2, runs_nvcc: true,
         source: theano-source lock,
         caveat: "it was written for CUDA 7.5 and 8.0, whose nvcc needs gcc 5, which Debian 12 lacks. It can use no
           cuDNN of CUDA 11, so convolutions take its own kernels and cuBLAS: they can be slower, results can differ in
           the last digits, and code that calls theano.sandbox.cuda.dnn fails"}
      - {versions: 0.8-0.9, cuda: 8.0, cudnn: 5.1, cudnn_accepts: 5.1, cards: 2.0-6.2, source: theano-source memory,
         missing: "nvcc 8.0, the CUDA 8.0 headers and gcc 5, which Debian 12 lacks"}
      - {versions: 1.0, cuda: 10.0, cuda_accepts: 9.2-10.2, cudnn: 7.6, source: theano-source memory}
    rules:
      - {versions: 0.8-, built_from_source: [numpy>=1.9.1, scipy>=0.14, six>=1.9.0], source: theano-source}
      - {versions: 0.8-, requires: [setuptools], debian: [g++, libopenblas-dev], source: theano-source}
      # Before these dates, numpy, scipy and markupsafe (which pygpu needs) had no wheels for Python 3.6.
      - {versions: 0.8, not_before: 2017-01-01, source: pypi}
      - {versions: 1.0, when: gpu, not_before: 2018-11-06, source: lock}
      - {versions: 0.8-0.9, python: 3.6, bounds: {numpy: <1.14}, why: it predates later numpy, source: memory}
      - {versions: 1.0.0-1.0.2, python: 3.6, source: theano-source}
      - {versions: 1.0.3-1.0.4, python: 3.6-3.7, source: memory}
      - {versions: 1.0, python: 3.6-3.8, bounds: {numpy: <1.20}, why: it predates later numpy, source: memory}
      - {versions: 0.8-, when: cpu, source: theano-source,
         variables: {THEANO_FLAGS: "device=cpu,floatX=float32,blas.ldflags=-lopenblas"}}
      # Theano falls back to cuda.root when it cannot read the version of the nvcc on PATH.
      - {versions: 0.8-0.9, when: gpu, source: theano-source, variables: {THEANO_FLAGS:
         "device=gpu,floatX=float32,blas.ldflags=-lopenblas,cuda.root=/usr/local/cuda/legacy"}}
      - {versions: 1.0, when: gpu, needs: [headers], conda: [pygpu=0.7.6], requires: [mako], source: theano-source,
         bounds: {numpy: ">=1.14"},
         variables: {THEANO_FLAGS: "device=cuda,floatX=float32,blas.ldflags=-lopenblas,cuda.root=/usr/local/cuda"}}
    releases:
      - {version: 0.8.2, date: 2016-04-21, python: 3.6-}
      - {version: 0.9.0, date: 2017-03-20, python: 3.6-}
      - {version: 1.0.0, date: 2017-11-16, python: 3.6-}
      - {version: 1.0.1, date: 2017-12-07, python: 3.6-}
      - {version: 1.0.2, date: 2018-05-23, python: 3.6-}
      - {version: 1.0.3, date: 2018-09-24, python: 3.6-}
      - {version: 1.0.4, date: 2019-01-15, python: 3.6-}
      - {version: 1.0.5, date: 2020-07-27, python: 3.6-}

  # The other frameworks are `secondary`. If a file lists no framework from above, its first secondary one is planned.
  paddle:
    title: PaddlePaddle
    secondary: true
    names: {paddlepaddle: any, paddlepaddle-gpu: gpu}
    builds:
      - {versions: 2.0-2.4, package: paddlepaddle-gpu, cuda: 10.2, cudnn: 7.6, code: 3.5 5.0 5.2 6.0 6.1 7.0 7.5,
         source: wheel binary}
      - {versions: 2.5.0, package: paddlepaddle-gpu, cuda: 11.2, cudnn: 8.2, code: 7.0 7.5 8.0 8.6,
         source: wheel binary}
      - {versions: 2.5.1-2.5.2, package: paddlepaddle-gpu, cuda: 11.8, cudnn: 8.6, code: 7.0 7.5 8.0 8.6,
         source: wheel binary}
      - {versions: 2.6, package: paddlepaddle-gpu, cuda: 11.8, cudnn: 8.6, code: 6.1 7.0 7.5 8.0 8.6,
         source: wheel binary}
    rules:
      - {versions: 2.0-, when: cpu, package: paddlepaddle, source: pypi}
      - {versions: 2.0-2.4, source: binary lock,
         base_lacks: "a glibc before 2.34, which a base such as `--base debian:11` has"}
      - {versions: 2.5.0-2.5.1, base_lacks: "libssl 1.1, which a base such as `--base debian:11` has", source: binary}
      - {versions: 2.0-, when: gpu, needs: [links], source: binary}
      - {versions: 2.0-, requires: [setuptools], debian: [libgomp1], source: lock}
      - {versions: 2.0-2.3, bounds: {protobuf: <3.21}, why: protobuf 4 breaks the import, source: memory}
      - {versions: 2.0-2.3, bounds: {numpy: <1.24}, why: it uses aliases that later numpy lacks, source: memory}
      - {versions: 2.4-2.6, bounds: {numpy: <2}, why: the wheel was built against numpy 1, source: memory}
    releases:
      - {version: 2.0.0, date: 2021-01-25, python: 3.6-3.8, without: [paddlepaddle]}
      - {version: 2.0.1, date: 2021-03-05, python: 3.6-3.8, without: [paddlepaddle]}
      - {version: 2.0.2, date: 2021-04-12, python: 3.6-3.8, without: [paddlepaddle]}
      - {version: 2.1.0, date: 2021-05-15, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.1.1, date: 2021-06-25, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.1.2, date: 2021-08-03, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.1.3, date: 2021-09-15, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.2.0, date: 2021-11-03, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.2.1, date: 2021-12-02, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.2.2, date: 2022-01-20, python: 3.6-3.9, without: [paddlepaddle]}
      - {version: 2.3.0, date: 2022-05-09, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.3.1, date: 2022-07-05, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.3.2, date: 2022-08-17, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.4.0, date: 2022-11-17, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.4.1, date: 2022-12-08, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.4.2, date: 2023-02-17, python: 3.6-3.10, without: [paddlepaddle]}
      - {version: 2.5.0, date: 2023-06-21, python: 3.7-3.10, without: [paddlepaddle]}
      - {version: 2.5.1, date: 2023-07-27, python: 3.7-3.11, without: [paddlepaddle]}
      - {version: 2.5.2, date: 2023-10-25, python: 3.7-3.11, without: [paddlepaddle]}
      - {version: 2.6.0, date: 2023-12-26, python: 3.8-3.12, without: [paddlepaddle]}
      - {version: 2.6.1, date: 2024-03-19, python: 3.8-3.12, without: [paddlepaddle]}
      - {version: 2.6.2, date: 2024-09-13, python: 3.8-3.12}
      - {version: 3.0.0, date: 2025-03-26, python: 3.8-3.13}
      - {version: 3.1.0, date: 2025-06-29, python: 3.9-3.13}
      - {version: 3.1.1, date: 2025-08-20, python: 3.9-3.13}
      - {version: 3.2.0, date: 2025-09-08, python: 3.9-3.13}
      - {version: 3.2.1, date: 2025-10-31, python: 3.9-3.13}
      - {version: 3.2.2, date: 2025-11-19, python: 3.9-3.13}
      - {version: 3.3.0, date: 2026-01-13, python: 3.9-3.13}
      - {version: 3.3.1, date: 2026-03-24, python: 3.9-3.13}

  mxnet:
    title: MXNet
    secondary: true
    names: {mxnet-mkl: cpu, mxnet-cu90: 9.0, mxnet-cu92: 9.2, mxnet-cu100: 10.0, mxnet-cu101: 10.1, mxnet-cu102: 10.2,
      mxnet-cu110: 11.0, mxnet-cu111: 11.1, mxnet-cu112: 11.2, mxnet-cu113: 11.3, mxnet-cu114: 11.4, mxnet-cu115: 11.5,
      mxnet-cu116: 11.6, mxnet-cu117: 11.7, mxnet-cu100mkl: 10.0, mxnet-cu101mkl: 10.1, mxnet-cu102mkl: 10.2}
    # The binaries of 1.5.1 are packed and cannot be checked; those of 1.5.1.post0 can.
    builds:
      - {versions: 1.8-1.9, package: mxnet-cu112, cuda: 11.2, cuda_accepts: 11.2, cudnn: 8.1,
         wheels: [nvidia-nccl-cu11==2.14.3], code: 5.0 6.0 7.0 8.0 8.6, source: wheel binary}
      - {versions: 1.9.1, package: mxnet-cu117, cuda: 11.7, cudnn: 8.4, wheels: [nvidia-nccl-cu11==2.14.3],
         code: 5.0 6.0 7.0 8.0 8.6, source: wheel binary}
      - {versions: 1.9.1, package: mxnet-cu113, cuda: 11.3, cuda_accepts: 11.3, cudnn: 8.2,
         wheels: [nvidia-nccl-cu11==2.14.3], code: 5.0 6.0 7.0 8.0 8.6, source: wheel binary}
      - {versions: 1.8-1.9, package: mxnet-cu110, cuda: 11.0, cudnn: 8.0, wheels: [nvidia-nccl-cu11==2.14.3],
         code: 5.0 6.0 7.0 8.0, source: wheel binary}
      - {versions: 1.8-1.9, package: mxnet-cu101, cuda: 10.1, cudnn: 7.6, wheels: [nvidia-nccl-cu11==2.14.3],
         code: 3.0 5.0 6.0 7.0 7.5, source: wheel binary}
      - {versions: 1.6-1.7, package: mxnet-cu102, cuda: 10.2, cudnn: "", own_cudnn: true,
         code: 3.0 3.5 5.0 5.2 6.0 6.1 7.0 7.5+PTX, source: wheel binary}
      - {versions: 1.5.0, package: mxnet-cu101, cuda: 10.1, cudnn: "", own_cudnn: true,
         code: 3.0 3.5 5.0 5.2 6.0 6.1 7.0 7.5+PTX, source: wheel binary}
      - {versions: 1.5.1.0-1.7, package: mxnet-cu101, cuda: 10.1, cudnn: "", own_cudnn: true,
         code: 3.0 3.5 5.0 5.2 6.0 6.1 7.0 7.5+PTX, source: wheel binary}
      - {versions: 1.5.0, package: mxnet-cu100, cuda: 10.0, cudnn: "", own_cudnn: true,
         code: 3.0 3.5 5.0 5.2 6.0 6.1 7.0 7.5+PTX, source: wheel binary}
      - {versions: 1.5.1.0-1.7, package: mxnet-cu100, cuda: 10.0, cudnn: "", own_cudnn: true,
         code: 3.0 3.5 5.0 5.2 6.0 6.1 7.0 7.5+PTX, source: wheel binary}
    rules:
      - {versions: 1.5-, debian: [libgomp1, libquadmath0], source: binary}
      - {versions: 1.5-, bounds: {numpy: <1.24}, why: it uses aliases that later numpy lacks, source: lock}
      # The wheels claim to support every Python. These are the versions that numpy had wheels for at the time.
      - {versions: 1.5, python: 3.6-3.7, source: pypi}
      - {versions: 1.6-1.7, python: 3.6-3.8, source: pypi}
      - {versions: 1.8, python: 3.6-3.9, source: pypi}
      - {versions: 1.9, python: 3.6-3.10, source: pypi}
    releases:
      - {version: 1.5.0, date: 2019-07-19, python: 3.6-}
      - {version: 1.5.1, date: 2019-09-30, python: 3.6-}
      - {version: 1.5.1.post0, date: 2019-10-01, python: 3.6-}
      - {version: 1.6.0, date: 2020-02-21, python: 3.6-, without: [mxnet-cu102, mxnet-cu101, mxnet-cu100]}
      - {version: 1.6.0.post0, date: 2020-08-10, python: 3.6-, without: [mxnet-cu100, mxnet]}
      - {version: 1.7.0, date: 2020-08-29, python: 3.6-, without: [mxnet]}
      - {version: 1.7.0.post0, date: 2021-02-01, python: 3.6-, without: [mxnet-cu100, mxnet]}
      - {version: 1.7.0.post1, date: 2020-08-28, python: 3.6-, without: [mxnet-cu100]}
      - {version: 1.7.0.post2, date: 2021-02-07, python: 3.6-, without: [mxnet-cu102, mxnet-cu101, mxnet-cu100]}
      - {version: 1.8.0, date: 2021-03-21, python: 3.6-, without: [mxnet-cu112]}
      - {version: 1.8.0.post0, date: 2021-03-30, python: 3.6-}
      - {version: 1.9.0, date: 2021-12-18, python: 3.6-}
      - {version: 1.9.1, date: 2022-05-17, python: 3.6-}

  chainer:
    title: Chainer
    secondary: true
    backends: [cupy]
    rules:
      - {versions: 6, when: gpu, runs_on: {cupy: 6}, source: chainer-source}
      - {versions: 7.0-7.7, when: gpu, runs_on: {cupy: 7}, source: chainer-source}
      - {versions: 7.8, when: gpu, runs_on: {cupy: 7.7-7}, source: chainer-source}
      # `typing` is omitted, because every supported Python includes it.
      - {versions: 6.0-, source: chainer-source,
         built_from_source: [setuptools, typing-extensions, filelock, numpy>=1.9.0, protobuf>=3.0.0, six>=1.9.0]}
      - {versions: 6.0-6.4, bounds: {protobuf: <3.8}, source: chainer-source}
      - {versions: 6.1-6.7, bounds: {typing-extensions: <=3.6.6}, source: chainer-source}
      - {versions: 6.0-, bounds: {numpy: <1.24}, why: it predates later numpy, source: memory}
      - {versions: 6.0-, bounds: {protobuf: <3.21}, source: memory}
      - {versions: 6.0-6.5, python: 3.6-3.7, source: pypi}
      - {versions: 6.6-, python: 3.6-3.8, source: pypi}
    releases:
      - {version: 6.0.0, date: 2019-05-16, python: 3.6-}
      - {version: 6.1.0, date: 2019-06-21, python: 3.6-}
      - {version: 6.2.0, date: 2019-07-18, python: 3.6-}
      - {version: 6.3.0, date: 2019-08-22, python: 3.6-}
      - {version: 6.4.0, date: 2019-09-26, python: 3.6-}
      - {version: 6.5.0, date: 2019-10-25, python: 3.6-}
      - {version: 6.6.0, date: 2019-12-05, python: 3.6-}
      - {version: 6.7.0, date: 2020-01-16, python: 3.6-}
      - {version: 7.0.0.post1, date: 2021-01-13, python: 3.6-}
      - {version: 7.1.0, date: 2020-01-16, python: 3.6-}
      - {version: 7.2.0, date: 2020-02-14, python: 3.6-}
      - {version: 7.4.0, date: 2020-04-23, python: 3.6-}
      - {version: 7.7.0, date: 2020-07-30, python: 3.6-}
      - {version: 7.8.0, date: 2021-06-10, python: 3.6-}
      - {version: 7.8.1, date: 2022-01-05, python: 3.6-}

  cupy:
    title: CuPy
    secondary: true
    needs_gpu: true
    names: {cupy-core: gpu, cupy-cuda11: 11, cupy-cuda12: 12, cupy-cuda13: 13, cupy-cuda80: 8.0, cupy-cuda90: 9.0,
      cupy-cuda91: 9.1, cupy-cuda92: 9.2, cupy-cuda100: 10.0, cupy-cuda101: 10.1, cupy-cuda102: 10.2,
      cupy-cuda110: 11.0, cupy-cuda111: 11.1, cupy-cuda112: 11.2, cupy-cuda113: 11.3, cupy-cuda114: 11.4,
      cupy-cuda115: 11.5, cupy-cuda116: 11.6, cupy-cuda117: 11.7, cupy-cuda11x: 11, cupy-cuda12x: 12, cupy-cuda13x: 13}
    # `code` describes the precompiled Thrust and CUB kernels.
    builds:
      - {versions: 11.5-12, package: cupy-cuda12x, cuda: 12.1, cuda_accepts: 12.0-12, cudnn: "",
         code: 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0+PTX, source: wheel binary}
      - {versions: 13.0-13.3, package: cupy-cuda12x, cuda: 12.4, cuda_accepts: 12.0-12, cudnn: "",
         code: 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0+PTX, source: wheel binary}
      - {versions: 13.4-13.6, package: cupy-cuda12x, cuda: 12.8, cuda_accepts: 12.0-12, cudnn: "",
         code: 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0+PTX 12.0, source: wheel binary}
      - {versions: 14.0-14.3, package: cupy-cuda12x, cuda: 12.9, cuda_accepts: 12.0-12, cudnn: "",
         code: 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0+PTX 12.0, source: wheel binary}
      - {versions: 13.6-14.3, package: cupy-cuda13x, cuda: 13.0, cudnn: "", code: 7.5 8.0 8.6 8.9 9.0 10.0 12.0+PTX,
         source: wheel binary}
      - {versions: 11.0-11.2, package: cupy-cuda11x, cuda: 11.7, cuda_accepts: 11.2-11, cudnn: "",
         code: 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary}
      - {versions: 11.3-13.6, package: cupy-cuda11x, cuda: 11.8, cuda_accepts: 11.2-11, cudnn: "",
         code: 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0+PTX, source: wheel binary}
      - {versions: 10.6, package: cupy-cuda117, cuda: 11.7, cuda_accepts: 11.7, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6 8.7+PTX, source: wheel binary}
      - {versions: 10.3-10.6, package: cupy-cuda116, cuda: 11.6, cuda_accepts: 11.6, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6 8.7+PTX, source: wheel binary}
      - {versions: 9.6, package: cupy-cuda115, cuda: 11.5, cuda_accepts: 11.5, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary cupy-ptx}
      - {versions: 10.0-10.6, package: cupy-cuda115, cuda: 11.5, cuda_accepts: 11.5, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary}
      - {versions: 9.2, package: cupy-cuda113, cuda: 11.3, cuda_accepts: 11.3, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX, source: wheel binary cupy-ptx}
      - {versions: 9.3-9.6, package: cupy-cuda113, cuda: 11.3, cuda_accepts: 11.3, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary cupy-ptx}
      - {versions: 10.0-10.6, package: cupy-cuda113, cuda: 11.3, cuda_accepts: 11.3, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary}
      - {versions: 8.5-9.2, package: cupy-cuda112, cuda: 11.2, cuda_accepts: 11.2, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX, source: wheel binary cupy-ptx}
      - {versions: 9.3-9.6, package: cupy-cuda112, cuda: 11.2, cuda_accepts: 11.2, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary cupy-ptx}
      - {versions: 10.0-10.6, package: cupy-cuda112, cuda: 11.2, cuda_accepts: 11.2, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary}
      - {versions: 8.1-8.6, package: cupy-cuda111, cuda: 11.1, cuda_accepts: 11.1, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX, source: wheel binary cupy-ptx}
      - {versions: 9.3-9.6, package: cupy-cuda111, cuda: 11.1, cuda_accepts: 11.1, cudnn: "", emits_ptx: true,
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary cupy-ptx}
      - {versions: 10.0-12.3, package: cupy-cuda111, cuda: 11.1, cuda_accepts: 11.1, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0 8.6+PTX, source: wheel binary}
      - {versions: 7.8, package: cupy-cuda110, cuda: 11.0, cudnn: 8.0, code: 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX,
         source: wheel binary}
      - {versions: 8.0-8.6, package: cupy-cuda110, cuda: 11.0, cudnn: "", code: 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX,
         source: wheel binary}
      - {versions: 9.3-12.3, package: cupy-cuda110, cuda: 11.0, cudnn: "",
         code: 3.5-virtual 5.0-virtual 6.0 6.1 7.0 7.5 8.0+PTX, source: wheel binary}
      - {versions: 7.2-7.8, package: cupy-cuda102, cuda: 10.2, cudnn: "", own_cudnn: true,
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 8.0-12.3, package: cupy-cuda102, cuda: 10.2, cudnn: "",
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 5.4-7.8, package: cupy-cuda101, cuda: 10.1, cudnn: "", own_cudnn: true,
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 8.0-9.6, package: cupy-cuda101, cuda: 10.1, cudnn: "",
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 5.1-5.4, package: cupy-cuda100, cuda: 10.0, cudnn: "", own_cudnn: true,
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX, source: wheel binary}
      - {versions: 6.0-7.8, package: cupy-cuda100, cuda: 10.0, cudnn: "", own_cudnn: true,
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 8.0-9.6, package: cupy-cuda100, cuda: 10.0, cudnn: "",
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX 7.5, source: wheel binary}
      - {versions: 4.2-7.8, package: cupy-cuda92, cuda: 9.2, cudnn: "", own_cudnn: true,
         code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX, source: wheel binary}
      - {versions: 8.0-9.6, package: cupy-cuda92, cuda: 9.2, cudnn: "", code: 3.0-virtual 5.0-virtual 6.0 6.1 7.0+PTX,
         source: wheel binary}
    rules:
      - {versions: 4.2-13, undated: [fastrlock], source: lock}
      - {versions: 4.2-12, debian: [libgomp1], source: binary}
      - {versions: 4.2-8, requires: [setuptools], bounds: {numpy: <1.24}, why: it predates later numpy, source: memory}
    releases:
      - {version: 4.2.0, date: 2018-06-21, python: 3.6}
      - {version: 4.3.0, date: 2018-07-19, python: 3.6}
      - {version: 4.4.0, date: 2018-08-23, python: 3.6}
      - {version: 4.4.1, date: 2018-09-04, python: 3.6}
      - {version: 4.5.0, date: 2018-09-27, python: 3.6}
      - {version: 5.0.0, date: 2018-10-25, python: 3.6-3.7}
      - {version: 5.1.0, date: 2018-12-03, python: 3.6-3.7}
      - {version: 5.2.0, date: 2019-01-24, python: 3.6-3.7}
      - {version: 5.3.0, date: 2019-02-28, python: 3.6-3.7}
      - {version: 5.4.0, date: 2019-04-04, python: 3.6-3.7}
      - {version: 6.0.0, date: 2019-05-16, python: 3.6-3.7}
      - {version: 6.1.0, date: 2019-06-21, python: 3.6-3.7}
      - {version: 6.2.0, date: 2019-07-18, python: 3.6-3.7}
      - {version: 6.3.0, date: 2019-08-22, python: 3.6-3.7}
      - {version: 6.4.0, date: 2019-09-26, python: 3.6-3.7}
      - {version: 6.5.0, date: 2019-10-25, python: 3.6-3.7}
      - {version: 6.6.0, date: 2019-12-05, python: 3.6-3.8}
      - {version: 6.7.0, date: 2020-01-16, python: 3.6-3.8}
      - {version: 7.0.0, date: 2019-12-05, python: 3.6-3.8}
      - {version: 7.1.0, date: 2020-01-16, python: 3.6-3.8}
      - {version: 7.1.1, date: 2020-01-22, python: 3.6-3.8}
      - {version: 7.2.0, date: 2020-02-14, python: 3.6-3.8}
      - {version: 7.3.0, date: 2020-03-22, python: 3.6-3.8}
      - {version: 7.4.0, date: 2020-04-23, python: 3.6-3.8}
      - {version: 7.5.0, date: 2020-05-29, python: 3.6-3.8}
      - {version: 7.6.0, date: 2020-06-25, python: 3.6-3.8}
      - {version: 7.7.0, date: 2020-07-30, python: 3.6-3.8}
      - {version: 7.8.0, date: 2020-08-18, python: 3.6-3.8}
      - {version: 8.0.0, date: 2020-10-01, python: 3.6-3.8}
      - {version: 8.1.0, date: 2020-10-29, python: 3.6-3.8}
      - {version: 8.2.0, date: 2020-11-26, python: 3.6-3.8}
      - {version: 8.3.0, date: 2020-12-25, python: 3.6-3.8}
      - {version: 8.4.0, date: 2021-01-28, python: 3.6-3.8}
      - {version: 8.5.0, date: 2021-02-26, python: 3.6-3.9}
      - {version: 8.6.0, date: 2021-03-25, python: 3.6-3.9}
      - {version: 9.0.0, date: 2021-04-22, python: 3.6-3.9}
      - {version: 9.1.0, date: 2021-05-27, python: 3.6-3.9}
      - {version: 9.2.0, date: 2021-06-24, python: 3.6-3.9}
      - {version: 9.3.0, date: 2021-08-05, python: 3.6-3.9}
      - {version: 9.4.0, date: 2021-08-26, python: 3.6-3.9}
      - {version: 9.5.0, date: 2021-09-30, python: 3.6-3.9}
      - {version: 9.6.0, date: 2021-11-10, python: 3.6-3.9}
      - {version: 10.0.0, date: 2021-12-09, python: 3.7-3.10}
      - {version: 10.1.0, date: 2022-01-20, python: 3.7-3.10}
      - {version: 10.2.0, date: 2022-02-25, python: 3.7-3.10}
      - {version: 10.3.1, date: 2022-04-08, python: 3.7-3.10}
      - {version: 10.4.0, date: 2022-04-27, python: 3.7-3.10}
      - {version: 10.5.0, date: 2022-05-26, python: 3.7-3.10}
      - {version: 10.6.0, date: 2022-06-30, python: 3.7-3.10}
      - {version: 11.0.0, date: 2022-07-28, python: 3.7-3.10}
      - {version: 11.1.0, date: 2022-09-01, python: 3.7-3.10}
      - {version: 11.2.0, date: 2022-10-06, python: 3.7-3.10}
      - {version: 11.3.0, date: 2022-11-11, python: 3.7-3.11}
      - {version: 11.4.0, date: 2022-12-08, python: 3.7-3.11}
      - {version: 11.5.0, date: 2023-01-19, python: 3.7-3.11}
      - {version: 11.6.0, date: 2023-03-02, python: 3.7-3.11}
      - {version: 12.0.0, date: 2023-03-30, python: 3.8-3.11}
      - {version: 12.1.0, date: 2023-05-25, python: 3.8-3.11}
      - {version: 12.2.0, date: 2023-08-08, python: 3.8-3.11}
      - {version: 12.3.0, date: 2023-12-07, python: 3.8-3.12}
      - {version: 13.0.0, date: 2024-01-18, python: 3.9-3.12}
      - {version: 13.1.0, date: 2024-04-19, python: 3.9-3.12}
      - {version: 13.2.0, date: 2024-06-13, python: 3.9-3.12}
      - {version: 13.3.0, date: 2024-08-22, python: 3.9-3.12}
      - {version: 13.4.0, date: 2025-02-28, python: 3.9-3.13}
      - {version: 13.4.1, date: 2025-03-21, python: 3.9-3.13}
      - {version: 13.5.1, date: 2025-07-11, python: 3.9-3.13}
      - {version: 13.6.0, date: 2025-08-18, python: 3.9-3.13}
      - {version: 14.0.0, date: 2026-02-17, python: 3.10-3.14}
      - {version: 14.0.1, date: 2026-02-20, python: 3.10-3.14}
      - {version: 14.1.0, date: 2026-05-23, python: 3.10-3.14}
      - {version: 14.1.1, date: 2026-06-01, python: 3.10-3.14}
      - {version: 14.2.0, date: 2026-08-20, python: 3.10-3.14}
      - {version: 14.3.0, date: 2026-12-17, python: 3.11-3.15, without: [cupy-cuda13x]}

  onnxruntime:
    title: ONNX Runtime
    secondary: true
    names: {onnxruntime-gpu: gpu}
    extras: {cuda: gpu, cudnn: gpu}
    # PyPI no longer has the GPU wheels before 1.11.
    builds:
      - {versions: 1.11-1.12, package: onnxruntime-gpu, cuda: 11.8, cuda_accepts: 11.4-11, cudnn: 8.7,
         cudnn_accepts: 8.2-8, code: 3.7+PTX 5.0+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX 7.5+PTX 8.0+PTX,
         source: wheel binary onnxruntime}
      - {versions: 1.13-1.14, package: onnxruntime-gpu, cuda: 11.8, cuda_accepts: 11.6-11, cudnn: 8.7,
         cudnn_accepts: 8.2-8, code: 3.7+PTX 5.0+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX 7.5+PTX 8.0+PTX,
         source: wheel binary onnxruntime}
      - {versions: 1.15-1.18, package: onnxruntime-gpu, cuda: 11.8, cuda_accepts: 11.6-11, cudnn: 8.7,
         cudnn_accepts: 8.2-8, code: 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX 7.5+PTX 8.0+PTX, source: wheel binary onnxruntime}
      - {versions: 1.19-1.20, package: onnxruntime-gpu, cuda: 12.2, cuda_accepts: 12.1-12, cudnn: 9.3,
         cudnn_accepts: 9.1-9, code: 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX 7.5+PTX 8.0+PTX, source: wheel binary onnxruntime}
      - {versions: 1.21-1.22, package: onnxruntime-gpu, cuda: 12.2, cudnn: 9.3, cudnn_accepts: 9.1-9,
         code: 6.0 7.0 7.5 8.0 8.6 9.0+PTX, source: wheel binary}
      - {versions: 1.23, package: onnxruntime-gpu, cuda: 12.2, cudnn: 9.3, cudnn_accepts: 9.1-9,
         code: 6.0 7.0 7.5 8.0 8.6 9.0a 9.0-virtual, source: wheel binary}
      - {versions: 1.24-1.26, package: onnxruntime-gpu, cuda: 12.8, cudnn: 9.10, cudnn_accepts: 9.7-9,
         code: 6.0 7.0 7.5 8.0 8.6 9.0a 9.0-virtual, source: wheel binary}
      - {versions: 1.27-1.28, package: onnxruntime-gpu, cuda: 13.0, cudnn: 9.12,
         code: 7.5 8.0 8.6 8.9 9.0a 10.0a 12.0a 12.0-virtual, source: wheel binary}
      - {versions: 1.29-1.32, package: onnxruntime-gpu, cuda: 13.0, cudnn: 9.12, code: 7.5 8.0 8.6 8.9 9.0a 12.0a,
         source: wheel binary}
    rules:
      - {versions: 1.4-1.18, bounds: {numpy: <2}, why: the wheel was built against numpy 1, source: memory}
    releases:
      - {version: 1.4.0, date: 2020-07-17, python: 3.6-3.8}
      - {version: 1.5.1, date: 2020-09-29, python: 3.6-3.8}
      - {version: 1.5.2, date: 2020-10-15, python: 3.6-3.8}
      - {version: 1.6.0, date: 2020-12-10, python: 3.6-3.8}
      - {version: 1.7.0, date: 2021-03-02, python: 3.6-3.9}
      - {version: 1.8.0, date: 2021-06-03, python: 3.6-3.9}
      - {version: 1.8.1, date: 2021-07-07, python: 3.6-3.9}
      - {version: 1.9.0, date: 2021-09-22, python: 3.6-3.9}
      - {version: 1.10.0, date: 2021-12-07, python: 3.6-3.9}
      - {version: 1.11.0, date: 2022-03-25, python: 3.7-3.9}
      - {version: 1.11.1, date: 2022-04-27, python: 3.7-3.9}
      - {version: 1.12.0, date: 2022-07-22, python: 3.7-3.10}
      - {version: 1.12.1, date: 2022-08-04, python: 3.7-3.10}
      - {version: 1.13.1, date: 2022-10-24, python: 3.7-3.10}
      - {version: 1.14.0, date: 2023-02-10, python: 3.7-3.10}
      - {version: 1.14.1, date: 2023-02-27, python: 3.7-3.10}
      - {version: 1.15.0, date: 2023-05-24, python: 3.8-3.11}
      - {version: 1.15.1, date: 2023-06-16, python: 3.8-3.11}
      - {version: 1.16.0, date: 2023-09-19, python: 3.8-3.11}
      - {version: 1.16.1, date: 2023-10-11, python: 3.8-3.11, without: [onnxruntime-gpu]}
      - {version: 1.16.2, date: 2023-11-10, python: 3.8-3.11, without: [onnxruntime-gpu]}
      - {version: 1.16.3, date: 2023-11-20, python: 3.8-3.11}
      - {version: 1.17.0, date: 2024-01-31, python: 3.8-3.12}
      - {version: 1.17.1, date: 2024-02-25, python: 3.8-3.12}
      - {version: 1.17.3, date: 2024-04-12, python: 3.8-3.12, without: [onnxruntime-gpu]}
      - {version: 1.18.0, date: 2024-05-17, python: 3.8-3.12}
      - {version: 1.18.1, date: 2024-06-27, python: 3.8-3.12}
      - {version: 1.19.0, date: 2024-08-15, python: 3.8-3.12}
      - {version: 1.19.2, date: 2024-09-04, python: 3.8-3.12}
      - {version: 1.20.0, date: 2024-11-01, python: 3.10-3.13}
      - {version: 1.20.1, date: 2024-11-21, python: 3.10-3.13, without: [onnxruntime-gpu]}
      - {version: 1.20.2, date: 2025-03-07, python: 3.10-3.13, without: [onnxruntime]}
      - {version: 1.21.0, date: 2025-03-07, python: 3.10-3.13}
      - {version: 1.21.1, date: 2025-04-18, python: 3.10-3.13}
      - {version: 1.22.0, date: 2025-05-09, python: 3.10-3.13}
      - {version: 1.22.1, date: 2025-07-10, python: 3.10-3.13, without: [onnxruntime-gpu]}
      - {version: 1.23.0, date: 2025-09-25, python: 3.10-3.13}
      - {version: 1.23.1, date: 2025-10-08, python: 3.10-3.13, without: [onnxruntime-gpu]}
      - {version: 1.23.2, date: 2025-10-22, python: 3.10-3.13}
      - {version: 1.24.1, date: 2026-02-05, python: 3.11-3.14}
      - {version: 1.24.2, date: 2026-02-19, python: 3.11-3.14, without: [onnxruntime-gpu]}
      - {version: 1.24.3, date: 2026-03-05, python: 3.11-3.14, without: [onnxruntime-gpu]}
      - {version: 1.24.4, date: 2026-03-17, python: 3.11-3.14}
      - {version: 1.25.0, date: 2026-04-22, python: 3.11-3.14}
      - {version: 1.25.1, date: 2026-04-27, python: 3.11-3.14}
      - {version: 1.26.0, date: 2026-05-08, python: 3.11-3.14}
      - {version: 1.27.0, date: 2026-06-15, python: 3.11-3.14}
      - {version: 1.28.0, date: 2026-07-25, python: 3.11-3.14}
      - {version: 1.29.0, date: 2026-08-17, python: 3.11-3.14}
      - {version: 1.30.0, date: 2026-09-10, python: 3.11-3.14}
      - {version: 1.31.0, date: 2026-10-09, python: 3.11-3.14}
      - {version: 1.31.1, date: 2026-10-26, python: 3.11-3.14}
      - {version: 1.32.0, date: 2026-11-13, python: 3.11-3.14}

  cuda:
    title: CUDA
    secondary: true
    needs_gpu: true
    toolkit: true
    builds:
      - {versions: 9.2, cuda: 9.2, cuda_accepts: 9.2, cudnn: "", source: conda-forge}
      - {versions: 10.0, cuda: 10.0, cuda_accepts: 10.0, cudnn: "", source: conda-forge}
      - {versions: 10.1, cuda: 10.1, cuda_accepts: 10.1, cudnn: "", source: conda-forge}
      - {versions: 10.2, cuda: 10.2, cuda_accepts: 10.2, cudnn: "", source: conda-forge}
      - {versions: 11.0, cuda: 11.0, cuda_accepts: 11.0, cudnn: "", source: conda-forge}
      - {versions: 11.1, cuda: 11.1, cuda_accepts: 11.1, cudnn: "", source: conda-forge}
      - {versions: 11.2, cuda: 11.2, cuda_accepts: 11.2, cudnn: "", source: conda-forge}
      - {versions: 11.3, cuda: 11.3, cuda_accepts: 11.3, cudnn: "", source: conda-forge}
      - {versions: 11.5, cuda: 11.5, cuda_accepts: 11.5, cudnn: "", source: conda-forge}
      - {versions: 11.6, cuda: 11.6, cuda_accepts: 11.6, cudnn: "", source: conda-forge}
      - {versions: 11.7, cuda: 11.7, cuda_accepts: 11.7, cudnn: "", source: conda-forge}
      - {versions: 11.8, cuda: 11.8, cuda_accepts: 11.8, cudnn: "", source: conda-forge}
      - {versions: 12.0, cuda: 12.0, cuda_accepts: 12.0, cudnn: "", source: cuda-wheels}
      - {versions: 12.1, cuda: 12.1, cuda_accepts: 12.1, cudnn: "", source: cuda-wheels}
      - {versions: 12.2, cuda: 12.2, cuda_accepts: 12.2, cudnn: "", source: cuda-wheels}
      - {versions: 12.3, cuda: 12.3, cuda_accepts: 12.3, cudnn: "", source: cuda-wheels}
      - {versions: 12.4, cuda: 12.4, cuda_accepts: 12.4, cudnn: "", source: cuda-wheels}
      - {versions: 12.5, cuda: 12.5, cuda_accepts: 12.5, cudnn: "", source: cuda-wheels}
      - {versions: 12.6, cuda: 12.6, cuda_accepts: 12.6, cudnn: "", source: cuda-wheels}
      - {versions: 12.8, cuda: 12.8, cuda_accepts: 12.8, cudnn: "", source: cuda-wheels}
      - {versions: 12.9, cuda: 12.9, cuda_accepts: 12.9, cudnn: "", source: cuda-wheels}
      - {versions: 13.0, cuda: 13.0, cuda_accepts: 13.0, cudnn: "", source: cuda-wheels}
      - {versions: 13.2, cuda: 13.2, cuda_accepts: 13.2, cudnn: "", source: cuda-wheels}
      - {versions: 13.4, cuda: 13.4, cuda_accepts: 13.4, cudnn: "", source: cuda-wheels}
    rules:
      - {versions: 11.2-, needs: [compiler], variables: {CUDA_HOME: /usr/local/cuda}, source: package-docs}
    # The dates before 12.0 are unconfirmed. The others are the upload dates of the first runtime wheels.
    releases:
      - {version: 9.2, date: 2018-05-16, python: 3.6-}
      - {version: 10.0, date: 2018-09-19, python: 3.6-}
      - {version: 10.1, date: 2019-02-26, python: 3.6-}
      - {version: 10.2, date: 2019-11-19, python: 3.6-}
      - {version: 11.0, date: 2020-07-07, python: 3.6-}
      - {version: 11.1, date: 2020-09-23, python: 3.6-}
      - {version: 11.2, date: 2020-12-15, python: 3.6-}
      - {version: 11.3, date: 2021-04-15, python: 3.6-}
      - {version: 11.5, date: 2021-10-20, python: 3.6-}
      - {version: 11.6, date: 2022-01-12, python: 3.6-}
      - {version: 11.7, date: 2022-05-11, python: 3.6-}
      - {version: 11.8, date: 2022-10-04, python: 3.6-}
      - {version: 12.0, date: 2022-12-08, python: 3.6-}
      - {version: 12.1, date: 2023-02-28, python: 3.6-}
      - {version: 12.2, date: 2023-06-28, python: 3.6-}
      - {version: 12.3, date: 2023-10-19, python: 3.6-}
      - {version: 12.4, date: 2024-03-06, python: 3.6-}
      - {version: 12.5, date: 2024-05-21, python: 3.6-}
      - {version: 12.6, date: 2024-08-01, python: 3.6-}
      - {version: 12.8, date: 2025-01-23, python: 3.6-}
      - {version: 12.9, date: 2025-05-01, python: 3.6-}
      - {version: 13.0, date: 2025-08-04, python: 3.6-}
      - {version: 13.2, date: 2026-03-09, python: 3.6-}
      - {version: 13.4, date: 2026-09-09, python: 3.6-}

# Dependencies that PyPI has no wheel for. Their requirements are stated here so that no setup.py runs on the host.
source_releases:
  - {name: absl-py, dates: {0.1.13: 2018-03-28, 0.2.2: 2018-05-22, 0.4.1: 2018-08-28, 0.6.1: 2018-10-26,
     0.7.1: 2019-03-14, 0.8.1: 2019-10-08, 0.9.0: 2019-12-17}, requires: [six], source: pypi}
  - {name: clang, dates: {5.0: 2018-01-03}, source: pypi}
  - {name: future, dates: {0.18.2: 2019-10-31}, source: pypi}
  - {name: gast, dates: {0.2.0: 2017-11-03, 0.2.2: 2019-01-13, 0.3.2: 2019-09-14}, source: pypi}
  - {name: html5lib, dates: {0.9999999: 2015-09-09}, requires: [six], source: pypi}
  - {name: jax, dates: {0.4.12: 2023-06-08}, requires: [ml-dtypes>=0.1.0, numpy>=1.21, opt-einsum, scipy>=1.7],
     source: pypi}
  - {name: lit, dates: {16.0.5.post0: 2023-06-02, 16.0.6: 2023-06-14}, source: pypi}
  - {name: mako, dates: {1.0.7: 2017-07-13, 1.0.8: 2019-03-20}, requires: [markupsafe>=0.9.2], source: pypi}
  - {name: markdown, dates: {2.2.0: 2012-07-05, 2.6.8: 2017-01-25}, source: pypi}
  - {name: opt-einsum, dates: {3.1.0: 2019-09-30}, requires: [numpy>=1.7], source: pypi}
  - {name: pyyaml, dates: {3.12: 2016-08-29, 3.13: 2018-07-05, 5.1.2: 2019-07-31, 5.3.1: 2020-03-18}, source: pypi}
  - {name: termcolor, dates: {1.1.0: 2011-01-13}, source: pypi}
  - {name: wrapt, dates: {1.11.2: 2019-06-18, 1.12.1: 2020-03-09, 1.14.1: 2022-05-02}, source: pypi}

# What users' packages need, and do not declare.
packages:
  rules:
    # A package that is named after a framework gets the framework's cutoff date. These packages need more than that.
    - {names: [tensorflow-probability], versions: 0.0-0.8, needs: {tensorflow: 1.0-2.0}, soft: true, source: memory}
    - {names: [tensorflow-probability], versions: 0.9-0.23, needs: {tensorflow: 2.1-2.15}, soft: true, source: package}
    - {names: [tensorflow-probability], versions: 0.24, needs: {tensorflow: 2.16-}, source: package}
    - {names: [tensorflow-probability], versions: 0.25-, needs: {tensorflow: 2.18-}, source: package}
    - {names: [tensorflow-addons], versions: 0.0-0.7, needs: {tensorflow: 2.0-2.1}, soft: true, source: memory}
    - {names: [tensorflow-addons], versions: 0.8-, needs: {tensorflow: 2.1-2.15}, why: it has ended, source: package}
    - {names: [tensorflow-addons], versions: 0.8-0.19, requires: [typeguard<3], source: memory}
    # Its ops link to the CUDA build's symbols, which tensorflow-cpu lacks.
    - {names: [tensorflow-addons], versions: 0.8-, requires: [tensorflow], source: package}
    - {names: [tensorflow-probability, tensorflow-model-optimization, tf-agents], beside: {tensorflow: 2.16-},
       requires: [tf-keras], source: package-docs}
    - {names: [transformers], versions: 4.38-4, beside: {tensorflow: 2.16-}, requires: [tf-keras], source: package-docs}
    - {names: [torchtext], versions: 0.0-0.6, needs: {torch: 1.0-1.5}, soft: true, source: pypi}
    - {names: [torchtext], versions: 0.7, needs: {torch: 1.6}, source: package-docs}
    - {names: [torchtext], versions: 0.8, needs: {torch: 1.7}, source: package-docs}
    - {names: [torchtext], versions: 0.18-, needs: {torch: 2.3}, why: it has ended, source: package-docs}
    - {names: [torchdata], versions: 0.7, needs: {torch: 2.1-2.3}, source: package-docs}
    - {names: [torchdata], versions: 0.8, needs: {torch: 2.4}, source: package-docs}
    - {names: [torchdata], versions: 0.9, needs: {torch: 2.5}, soft: true, source: package-docs}
    # Packages that load the image's CUDA.
    - {names: [onnxruntime-gpu], versions: 0.0-1.1, cuda: 10.0, cudnn: 7, source: onnxruntime}
    - {names: [onnxruntime-gpu], versions: 1.2-1.4, cuda: 10.1, cudnn: 7, source: onnxruntime}
    - {names: [onnxruntime-gpu], versions: 1.5-1.6, cuda: 10.2, cudnn: 8, source: onnxruntime}
    - {names: [onnxruntime-gpu], versions: 1.7-1.18, cuda: 11, cudnn: 8, source: onnxruntime}
    - {names: [onnxruntime-gpu], versions: 1.19-1.26, cuda: 12, cudnn: 9, source: onnxruntime}
    - {names: [onnxruntime-gpu], versions: 1.27-, cuda: 13, cudnn: 9, source: onnxruntime}
    - {names: [cupy-cuda11x], cuda: 11.2-11, source: package-docs}
    - {names: [cupy-cuda12x], cuda: 12, source: package-docs}
    - {names: [cupy-cuda13x], cuda: 13, source: package-docs}
    - {names: [flash-attn], versions: 2.8-, beside: {torch: 2.6}, cuda: 12.6, soft: true, source: makers-wheels,
       why: "its prebuilt wheel does not import otherwise, and compiling takes hours"}
    - {names: [flash-attn], versions: 2.7, beside: {torch: 2.6}, cuda: 11.8-12.4, soft: true, source: makers-wheels,
       why: "its prebuilt wheel does not import otherwise, and compiling takes hours"}
    # Debian's libraries and programs. Others are found when an import fails.
    - {names: [opencv-python, opencv-contrib-python], debian: [libgl1, libglib2.0-0], source: lock}
    - {names: [opencv-python, opencv-contrib-python], versions: 3.0-4.3, debian: [libsm6, libxext6, libxrender1],
       source: lock}
    - {names: [opencv-python-headless, opencv-contrib-python-headless], versions: 3.0-4.1, debian: [libglib2.0-0],
       source: memory}
    - {names: [soundfile], versions: 0.0-0.11, debian: [libsndfile1], source: package-docs}
    - {names: [pysoundfile], debian: [libsndfile1], source: package-docs}
    - {names: [sounddevice], debian: [libportaudio2], source: package-docs}
    - {names: [pyzbar], debian: [libzbar0], source: package-docs}
    - {names: [python-magic], debian: [libmagic1], source: package-docs}
    - {names: [pyturbojpeg], debian: [libturbojpeg0], source: package-docs}
    - {names: [cairocffi], debian: [libcairo2], source: package-docs}
    - {names: [openslide-python], debian: [libopenslide0], source: package-docs}
    - {names: [pyvips], debian: [libvips42], source: package-docs}
    - {names: [wand], debian: [libmagickwand-6.q16-6], source: package-docs}
    - {names: [pyopengl], debian: [libgl1, libglu1-mesa], source: package-docs}
    - {names: [open3d], debian: [libgl1], source: package-docs}
    - {names: [ffmpeg-python, ffmpy, openai-whisper, pydub, scikit-video, sk-video, torchcodec], debian: [ffmpeg],
       source: package-docs}
    - {names: [sox], debian: [sox], source: package-docs}
    - {names: [phonemizer], debian: [espeak-ng], source: package-docs}
    - {names: [pytesseract], debian: [tesseract-ocr], source: package-docs}
    - {names: [pdf2image], debian: [poppler-utils], source: package-docs}
    - {names: [pydot, pydotplus], debian: [graphviz], source: package-docs}
    - {names: [gitpython], debian: [git], source: package-docs}
    - {names: [pyspark], debian: [default-jre-headless], source: package-docs}
  sources:
    - {beside: {torch: 1.0-2.1}, tools: [setuptools<70], source: package,
       why: torch.utils.cpp_extension imports packaging from pkg_resources}
    # These would try to download their own wheel in the middle of the build.
    - {names: [flash-attn], cards: 8.0-, source: package,
       variables: {FLASH_ATTENTION_FORCE_BUILD: "TRUE", FLASH_ATTN_CUDA_ARCHS: "{majors}", NVCC_THREADS: "1"}}
    - {names: [mamba-ssm], variables: {MAMBA_FORCE_BUILD: "TRUE"}, source: package}
    - {names: [causal-conv1d], variables: {CAUSAL_CONV1D_FORCE_BUILD: "TRUE"}, source: package}
    # Prebuilt wheels from the packages' authors. `abi` says whether torch has the C++11 ABI.
    - {beside: {torch: 1.0-}, words: {abi: "FALSE"}, source: memory}
    - {beside: {torch: 2.6}, cuda: 12.6, words: {abi: "TRUE"}, source: memory}
    - {beside: {torch: 2.7-}, words: {abi: "TRUE"}, source: memory}
    - {names: [flash-attn], beside: {torch: 1.0-}, built_with: [11.8, 12.3, 12.2], source: package, wheels: [
       "https://github.com/Dao-AILab/flash-attention/releases/download/v{version}/{name}-{version}+{device}torch{torch}cxx11abi{abi}-{python}-{python}-linux_x86_64.whl"]}
    - {names: [mamba-ssm], beside: {torch: 1.0-}, built_with: [11.8, 12.2], source: makers-wheels, wheels: [
       "https://github.com/state-spaces/mamba/releases/download/v{version}/{name}-{version}+{device}torch{torch}cxx11abi{abi}-{python}-{python}-linux_x86_64.whl"]}
    - {names: [causal-conv1d], beside: {torch: 1.0-}, built_with: [11.8, 12.2], source: makers-wheels, wheels: [
       "https://github.com/Dao-AILab/causal-conv1d/releases/download/v{version}/{name}-{version}+{device}torch{torch}cxx11abi{abi}-{python}-{python}-linux_x86_64.whl"]}
    # torch 2.6 has the C++11 ABI only with CUDA 12.6. Whatever their names say, a release's wheels for CUDA 12 were all
    # built against one of the two.
    - {names: [flash-attn], beside: {torch: 2.6}, cuda: 12.4, broken_wheels: 2.8-, source: makers-wheels}
    - {names: [flash-attn], beside: {torch: 2.6}, cuda: 12.6, broken_wheels: 2.7, source: makers-wheels}
    - {names: [mamba-ssm], beside: {torch: 2.6}, cuda: 12.4, broken_wheels: 2.2.5-, source: makers-wheels}
    - {names: [mamba-ssm], beside: {torch: 2.6}, cuda: 12.6, broken_wheels: 2.2.3-2.2.4, source: makers-wheels}
    - {names: [causal-conv1d], beside: {torch: 2.6}, cuda: 12.4, broken_wheels: 1.5.1-, source: makers-wheels}
    - {names: [causal-conv1d], beside: {torch: 2.6}, cuda: 12.6, broken_wheels: 1.5.0, source: makers-wheels}
    - {names: [torch-scatter, torch-sparse, torch-cluster, torch-spline-conv], beside: {torch: 1.0-},
       pages: ["https://data.pyg.org/whl/torch-{torch}.0%2B{device}.html"], source: package-docs}
    - {names: [mmcv, mmcv-full], beside: {torch: 1.0-}, source: package-docs,
       pages: ["https://download.openmmlab.com/mmcv/dist/{device}/torch{torch}.0/index.html"]}
  breaks:
    - {name: numpy, version: 2, until: 2025-01-01, old_mark: numpy.core., new_mark: numpy._core, source: numpy-2}
  companions:
    - {framework: jax, names: [chex, distrax, dm-haiku, equinox, flax, numpyro, optax, orbax-checkpoint], source: memory}
    - {framework: tensorflow, names: [dm-sonnet, keras-cv, keras-nlp], source: memory}
  families:
    - {tiers: [[opencv-contrib-python, opencv-contrib-python-headless], [opencv-python, opencv-python-headless]],
       same_versions: true, source: package}
    - {tiers: [[onnxruntime-gpu, onnxruntime-openvino], [onnxruntime]], same_versions: true, source: package}
    - {tiers: [[faiss-gpu-cu12, faiss-gpu-cu11, faiss-gpu], [faiss-cpu]], source: package memory}
    - {tiers: [[xgboost], [xgboost-cpu]], same_versions: true, source: package}
    - {tiers: [[psycopg2-binary, psycopg2]], same_versions: true, source: package memory}
    - {tiers: [[tensorboard, tb-nightly]], source: package}
    # xgboost requires one of these, whichever CUDA the framework has.
    - {tiers: [[nvidia-nccl-cu13, nvidia-nccl-cu12, nvidia-nccl-cu11]], source: package}
  modules:
    - source: memory
      renamed: {absl: absl-py, attr: attrs, bs4: beautifulsoup4, cv2: opencv-python-headless, dateutil: python-dateutil,
        dotenv: python-dotenv, git: gitpython, google.protobuf: protobuf, haiku: dm-haiku, hydra: hydra-core,
        PIL: pillow, pkg_resources: setuptools<81, distutils: setuptools, skimage: scikit-image, sklearn: scikit-learn,
        tree: dm-tree, yaml: pyyaml, Bio: biopython, gin: gin-config, skvideo: scikit-video, ruamel.yaml: ruamel-yaml,
        OpenGL: pyopengl, Levenshtein: python-levenshtein, editdistance: editdistance, sonnet: dm-sonnet,
        faiss: faiss-cpu, open_clip: open-clip-torch, ignite: pytorch-ignite, progressbar: progressbar2,
        umap: umap-learn, pywt: pywavelets, mpl_toolkits: matplotlib, pylab: matplotlib, nibabel: nibabel,
        orbax.checkpoint: orbax-checkpoint, zmq: pyzmq, ffmpeg: ffmpeg-python, Crypto: pycryptodome, jwt: pyjwt,
        attrs: attrs, past: future, mcubes: pymcubes, imwatermark: invisible-watermark, docx: python-docx,
        torch.utils.tensorboard: tensorboard, keras_applications: keras-applications}
      same: [accelerate, aiohttp, cffi, chardet, click, cloudpickle, Cython, dataclasses, decorator, dill, einops, etils,
        filelock, fsspec, ftfy, future, h5py, huggingface_hub, imageio, importlib_metadata, importlib_resources, IPython,
        jinja2, joblib, lxml, matplotlib, ml_dtypes, msgpack, networkx, ninja, nltk, numba, numpy, omegaconf, onnx,
        packaging, pandas, psutil, pyarrow, pydantic, pytz, regex, requests, rich, safetensors, scipy, seaborn,
        sentencepiece, setuptools, six, soundfile, sympy, tabulate, tensorboard, termcolor, tf_keras, tiktoken,
        tokenizers, toml, toolz, tqdm, transformers, typeguard, typing_extensions, urllib3, wheel,
        wrapt]
    - source: memory
      same: [addict, albumentations, av, bitsandbytes, blobfile, boto3, chex, colorama, configargparse, cupy, dask, datasets,
        decord, deepspeed, diffusers, dominate, easydict, equinox, evaluate, fairscale, fastapi, fire, flask,
        flax, fvcore, gdown, gensim, glob2, gradio, graphviz, gym, gymnasium, httpx, humanize, imageio_ffmpeg, imgaug,
        inflect, ipdb, ipywidgets, jieba, jsonlines, jsonschema, kornia, lasagne, librosa, lightgbm, lightning, lmdb,
        loguru, lpips, mediapy, ml_collections, mlflow, more_itertools, moviepy, mpi4py, munch, natsort, numexpr, ogb,
        onnxruntime, open3d, openai, openpyxl, opt_einsum, optax, optuna, parameterized, peft, piexif, plotly, plyfile, prettytable,
        pycocotools, pydicom, pydot, pydub, pygame, pyglet, pyparsing, pytest, pytorch_lightning, ray, rdkit, resampy,
        sacrebleu, sacred, sacremoses, sentence_transformers, shapely, SimpleITK, simplejson, spacy, statsmodels,
        streamlit, submitit, tables, tensorboardX, tensorflow_addons, tensorflow_datasets, tensorflow_hub,
        tensorflow_probability, tensorflow_text, terminaltables, tf_slim, tflearn, thop, tifffile, timm, torch_geometric,
        torchinfo, torchmetrics, torchsummary, torchtext, trimesh, trl, typer, tyro, ujson, unidecode, uvicorn, visdom,
        wandb, webdataset, wget, xarray, xgboost, xmltodict, yacs, zarr]

hardware:
  # Each capability comes with the first toolkit that knows it.
  architectures:
    - {name: Fermi, capabilities: {2.0: 3.0, 2.1: 3.2}, last_driver: 390, source: cuda-jl end-of-life}
    - {name: Kepler, capabilities: {3.0: 4.2, 3.5: 5.0, 3.7: 6.5}, last_driver: 470, source: cuda-jl end-of-life}
    - {name: Maxwell, capabilities: {5.0: 6.0, 5.2: 7.0}, last_driver: 580, source: cuda-jl end-of-life}
    - {name: Pascal, capabilities: {6.0: 8.0, 6.1: 8.0}, last_driver: 580, source: cuda-jl end-of-life}
    - {name: Volta, capabilities: {7.0: 9.0}, last_driver: 580, source: cuda-jl end-of-life}
    - {name: Turing, capabilities: {7.5: 10.0}, source: cuda-jl}
    - {name: Ampere, capabilities: {8.0: 11.0, 8.6: 11.1}, source: cuda-jl}
    - {name: Ada, capabilities: {8.9: 11.8}, source: cuda-jl}
    - {name: Hopper, capabilities: {9.0: 11.8}, source: cuda-jl}
    - {name: Blackwell, capabilities: {10.0: 12.8, 10.3: 12.9, 12.0: 12.8, 12.1: 12.9}, source: cuda-jl}
    - {name: Rubin, capabilities: {10.7: 13.4}, source: cuda-jl}

  cards:
    source: pci-ids
    # Sold with an Arm processor, which the images do not run on.
    arm: [T4G, GH200, GB200, GB300, GB10, RTX Spark N1X]
    # The usual capability of a name that was sold with several.
    common: {GeForce 710M: 2.1, GeForce 810M: 2.1, GeForce 820M: 2.1, GT 630: 2.1, GT 640: 3.0, GT 710: 3.5,
      GT 720: 3.5, GT 720M: 2.1, GT 730: 3.5, GT 730M: 3.0, GT 740M: 3.5, GT 1030: 6.1, GTX 560: 2.1, GTX 560 Ti: 2.1,
      GTX 750 Ti: 5.0, GTX 860M: 5.0, TITAN X: 6.1}
    # Capability, then name, then PCI device ids.
    ids:
      2.0: {GTX 465: 06c4, GTX 470: 06cd, GTX 480: 06c0 06cb, GTX 480M: 06ca, GTX 560: 1084, GTX 560 Ti: 1082,
        GTX 560 Ti 448 Cores: 1087, GTX 570: 1081 1086, GTX 580: 1080 1089 108b, GTX 590: 1088, Quadro 4000: 06dd,
        Quadro 5000: 06d9, Quadro 5000M: 06da, Quadro 5010M: 109a, Quadro 6000: 06d8 06dc, Quadro 7000: 109b,
        Tesla C2050: 06d1, Tesla C2070: 06d1, Tesla C2075: 1096, Tesla C2090: 108e, Tesla M2070: 06d2,
        Tesla M2070-Q: 06df, Tesla M2075: 1094, Tesla M2090: 1091}
      2.1: {GeForce 410M: 1054 1055, GeForce 510: 1042, GeForce 605: 1048, GeForce 610M: 0dea 1058 1059 105a 1140,
        GeForce 820M: 1140, GeForce 710M: 1140, GeForce 810M: 1140, GT 620M: 1140 0de8 0de9, GT 625M: 1140,
        GT 630M: 1140 0de9, GT 720M: 1140, GeForce 705M: 105b, GT 415M: 0dee, GT 420: 0de2, GT 420M: 0df1 0df3,
        GT 425M: 0df0, GT 430: 0de1, GT 435M: 0dd3 0df2, GT 440: 0dc0 0de0, GT 445M: 0dd2, GT 520: 0de4 1040,
        GT 520M: 0ded 0df7 1050 1052, GT 520MX: 1051, GT 525M: 0dec 0df5, GT 530: 0de5, GT 540M: 0df4,
        GT 545: 1241 1243, GT 550M: 0dd6 0df6 1246, GT 555M: 0dcd 0dce 0deb 1247 1248 124d,
        GT 635M: 1247 1248 124d 0de9 0de3, GT 560M: 1251, GT 610: 0de7 0f03 104a, GT 620: 0f01 1049, GT 625: 104b,
        GT 630: 0f00, GT 640: 124b, GT 645: 1207, GT 705: 104c, GT 710: 104d, GT 730: 0f02 0f06,
        GTS 450: 0dc4 0dc5 0dc6 1245 1249, GTX 460: 0e22 0e24, GTX 460 SE: 0e23, GTX 460 SE v2: 1203, GTX 460 v2: 1205,
        GTX 460M: 0dd1, GTX 470M: 0e30, GTX 485M: 0e31, GTX 550 Ti: 1244, GTX 555: 1206, GTX 560: 1201,
        GTX 560 SE: 1208, GTX 560 Ti: 1200 1202, GTX 570M: 1210, GTX 580M: 1211, GTX 670M: 1213, GTX 675M: 1212,
        NVS 310: 107d, NVS 315: 107c, NVS 4200M: 1056, NVS 5200M: 0dfc, NVS 5400M: 0def, Quadro 1000M: 0dfa,
        Quadro 2000: 0dd8, Quadro 2000M: 0dda, Quadro 3000M: 0e3a, Quadro 4000M: 0e3b, Quadro 500M: 0df9,
        Quadro 600: 0df8, Quadro NVS 4200M: 1057}
      3.0: {GRID K1: 0ff2, GRID K2: 11bf, GRID K340: 0fef, GRID K520: 118a, GeForce 710A: 0fec, GeForce 810M: 0fee,
        GeForce 820M: 0fed, GT 1030: 0fc5, GT 630: 0fc2, GT 640: 0fc0 0fc1, GT 640M: 0fd2 0fd8, GT 640M LE: 0fce 0fd3,
        GT 645M: 0fd9, GT 650M: 0fd1 0fd5, GT 720: 0fcc, GT 730: 0fc9, GT 730M: 0fe1, GT 740: 0fc8 11c5 11cb,
        GT 740M: 0fdf, GT 745M: 0fe2 0fe3, GT 750M: 0fe4 0fe9, GT 755M: 0fcd 0fea, GTX 645: 11c4, GTX 650: 0fc6 11c8,
        GTX 650 Ti: 11c3 11c6, GTX 650 Ti Boost: 11c2, GTX 660: 1185 1195 11c0, GTX 660 Ti: 1183 1186,
        GTX 660M: 0fd4 0fe0, GTX 670: 1189, GTX 670MX: 11a1, GTX 675MX: 11a2 11a7, GTX 680: 1180, GTX 680M: 11a0,
        GTX 680MX: 11a3, GTX 690: 1188, GTX 750 Ti: 11c7, GTX 760: 1187 118e 1191, GTX 760 Ti: 1182 1193,
        GTX 760M: 11e3, GTX 765M: 11e1 11e2, GTX 770: 1184, GTX 770M: 11e0, GTX 775M: 119d, GTX 780M: 119e 119f,
        GTX 860M: 119a, GTX 870M: 1199 11a9, GTX 880M: 1198, NVS 510: 0ffd, Quadro 410: 0fff, Quadro 4100: 11bb,
        Quadro K1000M: 0ffc, Quadro K1100M: 0ff6, Quadro K2000: 0ffe, Quadro K2000D: 0ff9, Quadro K2000M: 0ffb,
        Quadro K2100M: 11fc, Quadro K3000M: 11be, Quadro K3100M: 11b6, Quadro K4000: 11fa, Quadro K4000M: 11bd,
        Quadro K4100M: 11b7, Quadro K420: 0ff3, Quadro K4200: 11b4, Quadro K5000: 11ba, Quadro K5000M: 11bc,
        Quadro K500M: 0ff8, Quadro K5100M: 11a8 11b8, Quadro K600: 0ffa, Tesla K10: 118f, Tesla K8: 1194}
      3.5: {GeForce 710M: 1295, GeForce 825M: 1296, GeForce 910M: 129a, GeForce 920M: 1299, GT 630: 1284, GT 635: 1280,
        GT 640: 1282, GT 710: 1281 1289 128b, GT 720: 1286 1288, GT 720M: 1298, GT 730: 1287, GT 730M: 1290 1293,
        GT 735M: 1291, GT 740M: 1292 1294, GTX 780: 1004 1007, GTX 780 Ti: 1008 100a, GTX TITAN: 1005,
        GTX TITAN Black: 100c, GTX TITAN Z: 1001, GTX Titan LE: 1003, Quadro K510M: 12ba, Quadro K5200: 103c,
        Quadro K6000: 103a, Quadro K610M: 12b9, Tesla K20: 101f, Tesla K20X: 101e 1020, Tesla K20Xm: 1021,
        Tesla K20c: 1022, Tesla K20m: 1028, Tesla K20s: 1026, Tesla K40c: 1024, Tesla K40d: 102e, Tesla K40m: 1023,
        Tesla K40s: 1029, Tesla K40st: 1027, Tesla K40t: 102a}
      3.7: {Tesla K80: 102d}
      5.0: {GRID M3-3020: 1789, GRID M30: 1389, GeForce 830M: 1340, GeForce 840M: 1341 1393,
        GeForce 845M: 1344 1390 1398, GeForce 920MX: 134f, GeForce 930M: 1346 1349, GeForce 930MX: 134e,
        GeForce 940A: 137d, GeForce 940M: 1347 139c, GeForce 940MX: 0fbc 134b 134d 179c, GeForce 945M: 1399 1348,
        GeForce 945A: 1348, GTX 745: 1382, GTX 750: 1381, GTX 750 Ti: 1380 139d, GTX 850M: 1391, GTX 860M: 1392,
        GTX 950M: 139a, GTX 960M: 139b, MX110: 174e, MX130: 174d, NVS 810: 13b9, Quadro K1200: 13bc, Quadro K2200: 13ba,
        Quadro K2200M: 13b3, Quadro K620: 13bb, Quadro K620M: 137a, Quadro M500M: 137a, Quadro M1000M: 13b1,
        Quadro M1200: 13b6, Quadro M2000M: 13b0, Quadro M520: 137b, Quadro M600M: 13b2, Quadro M620: 13b4,
        Tesla M10: 13bd}
      5.2: {GTX 750 v2: 1407, GTX 950: 1402, GTX 960: 1401 1406, GTX 970M: 13d8 1618, GTX 965M: 13d9 1427 1619 1667,
        GTX 970: 13c2, GTX 980: 13c0 13da 161a, GTX 980 Ti: 17c8, GTX 980M: 13d7 1617, GTX TITAN X: 17c2,
        TITAN X: 17c2, Quadro M2000: 1430, Quadro M2200: 1436 1676, Quadro M3000M: 13fa, Quadro M4000: 13f1,
        Quadro M4000M: 13f9, Quadro M5000: 13f0, Quadro M5000M: 13f8, Quadro M5500: 13fb, Quadro M6000: 17f0 17f1,
        Tesla M4: 1431, Tesla M40: 17fd, Tesla M6: 13f3, Tesla M60: 13f2}
      6.0: {CMP 100-100: 15c2, Quadro GP100: 15f0, Tesla P100: 15f7 15f8 15f9 15fc}
      6.1: {GT 1010: 1d02, GT 1030: 1d01, GTX 1050: 1c22 1c62 1c81 1c83 1c8d 1c91 1c92 1ccd,
        GTX 1050 Ti: 1c21 1c61 1c82 1c8c 1c8f 1ccc, GTX 1060: 1b83 1b84 1c02 1c03 1c04 1c06 1c20 1c23 1c60,
        GTX 1070: 1b81 1ba1 1ba2 1be1, GTX 1070 Ti: 1b82, GTX 1080: 1b80 1ba0 1be0, GTX 1080 Ti: 1b01 1b06,
        MX150: 1c90 1d10 1d12, MX230: 1d11, MX250: 1d13 1d52, MX330: 1d16 1d56, MX350: 1c94 1c96, P102-100: 1b07,
        P104-100: 1b87, P104-101: 1bc7, P106-090: 1c09, P106-100: 1c07, P106M: 1c36, Quadro P1000: 1cb1 1cbb 1cfb,
        Quadro P2000: 1c30 1cba 1cfa, Quadro P2200: 1c31, Quadro P3000: 1bb8, Quadro P3200: 1bbb, Quadro P400: 1cb3,
        Quadro P4000: 1bb1 1bb7, Quadro P4200: 1bb9, Quadro P500: 1d33, Quadro P5000: 1bb0 1bb6, Quadro P520: 1d34,
        Quadro P5200: 1bb5, Quadro P600: 1cb2 1cbc, Quadro P6000: 1b30, Quadro P620: 1cb6 1cbd, TITAN X Pascal: 1b00,
        TITAN X: 1b00, TITAN Xp: 1b02, Tesla P10: 1b39, Tesla P4: 1bb3, Tesla P40: 1b38, Tesla P6: 1bb4}
      7.0: {CMP 100-200: 1d83 1dc1, CMP 100-210: 1d84 1df4, Quadro GV100: 1dba, TITAN V: 1d81,
        Tesla V100: 1db1 1db2 1db3 1db4 1db5 1db6 1db7 1db8 1df5, Tesla V100S: 1df6}
      7.5: {CMP 30HX: 2189, CMP 40HX: 1f0b, CMP 50HX: 1e09, GTX 1630: 1f83,
        GTX 1650: 1f0a 1f82 1f91 1f92 1f94 1f96 1f99 1f9d 1fd9 1fdd 2188, GTX 1650 SUPER: 2187, GTX 1650 Ti: 1f95 2192,
        GTX 1660: 2184, GTX 1660 SUPER: 1f09 21c4, GTX 1660 Ti: 2182 2191 21d1, MX450: 1f97 1f98 1f9c, MX550: 1f9f 1fa0,
        RTX 2060: 1e89 1f03 1f08 1f11 1f12 1f15 1f51 1f55, RTX 2060 SUPER: 1f06 1f42 1f47,
        RTX 2070: 1f02 1f07 1f10 1f14 1f50 1f54, RTX 2070 SUPER: 1e84 1e91 1ec2 1ec7 1ed1,
        RTX 2080: 1e82 1e87 1e90 1ed0, RTX 2080 SUPER: 1e81 1e93 1ed3, RTX 2080 Ti: 1e03 1e04 1e07,
        Quadro RTX 3000: 1f36 1f76, Quadro RTX 4000: 1eb1 1eb6, Quadro RTX 5000: 1eb0 1eb5 1ef5,
        Quadro RTX 6000: 1e36 1e30 1e78, Quadro RTX 8000: 1e30 1e78, Quadro T1000: 1fb0 1fb9 1ff9, Quadro T2000: 1fb8,
        Quadro T400: 1fb2, Quadro T500: 1fbb, T1000: 1ff0, T1200: 1fbc, T400: 1ff2, T4G: 1eb4, T550: 1fb7,
        T600: 1fb1 1fb6 1fba, TITAN RTX: 1e02, Tesla T10: 1e35 1e37, Tesla T4: 1eb8, Tesla T40: 1e38}
      8.0: {A100: 20b0 20b1 20b2 20b3 20b5 20f1, A100X: 20b8, A30: 20b7, A30X: 20b9, A800: 20bd 20f3 20f5 20f6,
        AX800 Converged Accelerator: 20fd, CMP 170HX: 2082 20c2}
      8.6: {A10: 2236, A10G: 2237, A10M: 2238, A2: 25b6, A16: 25b6, A40: 2235, CMP 70HX: 248a, CMP 90HX: 220d,
        MX570: 25a6 25a7, MX570 A: 25aa, RTX 2050: 25a9 25ad 25ed,
        RTX 3050: 2507 2508 2582 2583 2584 25a2 25a5 25ab 25ac 25e2 25e5 25ec, RTX 3050 Ti: 2523 2563 25a0 25e0,
        RTX 3060: 2487 24c7 2501 2503 2504 2509 2520 2521 2544 2560 2561, RTX 3060 Ti: 2414 2486 2489 248e 24c9,
        RTX 3070: 2484 2488 248d 249d 24c8 24dd, RTX 3070 Ti: 2207 2482 248c 24a0 24e0,
        RTX 3080: 2206 220a 2216 249c 24dc, RTX 3080 Ti: 2205 2208 2420 2460, RTX 3090: 2204, RTX 3090 Ti: 2203,
        RTX A1000: 25b0 25b9 25bc 25f9, RTX A2000: 2531 2571 25b8 25ba 25fa, RTX A3000: 24b8 24b9 24bb, RTX A4: 25b5,
        RTX A400: 25b2, RTX A4000: 24b0 24b7, RTX A4000H: 24b1, RTX A4500: 2232 24ba 24fa, RTX A500: 25bb 25bd 25fb,
        RTX A5000: 2231 24b6, RTX A5500: 2233 2438, RTX A6000: 2230}
      8.9: {RTX 3050 A: 2822 28a3 28e3, RTX 4050: 28a1 28e1, RTX 4060: 2808 2882 28a0 28e0, RTX 4060 Ti: 2788 2803 2805,
        RTX 4070: 2709 2786 2820 2860, RTX 4070 SUPER: 2783, RTX 4070 Ti: 2782, RTX 4070 Ti SUPER: 2689 2705,
        RTX 4080: 2704 27a0 27e0, RTX 4080 SUPER: 2702 2703, RTX 4090: 2684 2717 2757, RTX 4090 D: 2685, L16: 27b7,
        L2: 27b6, L20: 26b7 26ba, L30: 26bb, L4: 27b8, L40: 26b5, L40 CNX: 26f5, L40G: 26b8, L40S: 26b9,
        RTX 1000 Ada: 28b9, RTX 2000 Ada: 28b0 28b8 28f8, RTX 2000E Ada: 28b0, RTX 3000 Ada: 2838 2878,
        RTX 3500 Ada: 27bb 27fb, RTX 4000 Ada: 27b2 27ba 27fa, RTX 4000 SFF Ada: 27b0, RTX 4500 Ada: 27b1,
        RTX 500 Ada: 28ba 28bb, RTX 5000 Ada: 26b2 2730 2770, RTX 5880 Ada: 26b3, RTX 6000 Ada: 26b1,
        RTX TITAN Ada: 2681}
      9.0: {GH200: 2342 2348, H100: 2330 2331 2336 2337 2338 2339 233d, H100 CNX: 2313, H100L: 2321, H20: 2329 232c,
        H20 NVL16: 230c 230e, H200: 2335, H200 NVL: 233b, H20B: 2328, H800: 2322 2324, H800L: 233a}
      10.0: {B100: 29bc, B200: 2901 2909, GB200: 2941}
      10.3: {B300: 3182, GB300: 31a1 31c2 31c3}
      12.0: {RTX 5050: 2d83 2d98 2dd8, RTX 5060: 2d05 2d19 2d59 2f06, RTX 5060 Ti: 2d04, RTX 5070: 2d18 2d58 2f04,
        RTX 5070 Ti: 2c05 2f18 2f58, RTX 5080: 2c02 2c19 2c59, RTX 5090: 2b85 2c18 2c58, RTX 5090 D: 2b87,
        RTX 5090 D V2: 2b8c, RTX 6000D: 2bb9, RTX PRO 1000 Blackwell: 2db8, RTX PRO 2000 Blackwell: 2d30 2d39 2d79,
        RTX PRO 3000 Blackwell: 2f38, RTX PRO 4000 Blackwell: 2c34 2c39 2c79, RTX PRO 4000 Blackwell SFF: 2c33,
        RTX PRO 4500 Blackwell: 2c31 2c3a, RTX PRO 500 Blackwell: 2db9 2df9, RTX PRO 5000 Blackwell: 2bb3 2c38 2c77,
        RTX PRO 6000 Blackwell: 2bb1 2bb4 2bb5, RTX PRO 6000D Blackwell: 2bb2 2bbc}
      12.1: {GB10: 2e12, RTX Spark N1X: 2e03 2e06}

  instances:
    source: clouds dgx-spark
    # The first pattern that matches counts.
    cards: {
      p2.*: Tesla K80, p3.*: Tesla V100, p3dn.*: Tesla V100, p4d.*: A100, p4de.*: A100, p5.*: H100, p5e.*: H200,
      p5en.*: H200, p6-b200.*: B200, p6-b300.*: B300, p6e-gb200.*: GB200, g2.*: GRID K520, g3.*: Tesla M60,
      g3s.*: Tesla M60, g4.*: Tesla T4, g4dn.*: Tesla T4, g5.*: A10G, g5g.*: T4G, g6.*: L4, g6f.*: L4, gr6.*: L4, gr6f.*: L4,
      g6e.*: L40S, g7.*: RTX PRO 4500 Blackwell, g7e.*: RTX PRO 6000 Blackwell,
      g2-*: L4, g4-*: RTX PRO 6000 Blackwell, a2-*: A100, a3-ultragpu*: H200, a3-*: H100, a4-*: B200,
      a4x-maxgpu*: GB300, a4x-*: GB200, "*dgx*spark*": GB10,
      nc*t4_v3: Tesla T4, n*a100_v4: A100, nd*asr_v4: A100, n*a10_v4: A10, n*a10_v5: A10, n*h100_v5: H100,
      nd*h200_v5: H200, nv*v3: Tesla M60, nc*v3: Tesla V100, nd*v2: Tesla V100, nc*v2: Tesla P100, nc: Tesla K80,
      nc6: Tesla K80, nc12: Tesla K80, nc24: Tesla K80, nc24r: Tesla K80}

# The images that this project publishes (docs/guides/pipelines.md). Each GPU image supports GitHub's runner GPU, a T4.
images:
  - spec: [tf==1.15, tf==2.4, tf==2.9, tf==2.10, tf==2.11, tf==2.15, tf==2.22]
    gpu: [true, false]
    exclude:
      - {spec: [tf==2.4, tf==2.10, tf==2.11], gpu: false}
  - spec: [torch==1.13 torchvision, torch==2.4 torchvision, torch==2.8 torchvision, torch==2.16 torchvision]
    gpu: true
  - spec: [jax==0.12, keras==3.16 jax]
    gpu: [true, false]
  - spec: keras==1.1.0 theano==0.8.2
