# Facts about the package names in dependency files. Names are normalised, and lists are separated by spaces.

# More names under which each framework is published. The usual names are in the matrix.
frameworks:
  tensorflow: tensorflow-base tensorflow-mkl tensorflow-eigen tensorflow-macos tensorflow-intel tensorflow-aarch64
    tensorflow-cpu-aws tensorflow-rocm intel-tensorflow nvidia-tensorflow tf-nightly tf-nightly-gpu tf-nightly-cpu
  torch: pytorch-gpu pytorch-cpu pytorch-base pytorch-nightly torch-nightly
  torchvision: torchvision-cpu
  keras: keras-gpu keras-base
  theano: theano-gpu

# Packages that imply a framework when a file names none.
imply:
  torch: accelerate diffusers fastai lightning pytorch-ignite pytorch-lightning sentence-transformers stable-baselines3
    timm torch-geometric torchmetrics torchtext ultralytics
  jax: chex diffrax dm-haiku equinox flax numpyro optax
  tensorflow: dm-sonnet tensorflow-addons tensorflow-hub tensorflow-probability tensorflow-text tf-agents tf-keras tflearn
  theano: lasagne

# Wrong names that people write, with the real package's name. Versions given for them are ignored.
misnamed: {sklearn: scikit-learn, skimage: scikit-image, cv2: opencv-python, pil: pillow, yaml: pyyaml}

# Packages that are installed from git, although `pip freeze` lists them by name.
unpublished: apex clip detectron2 diff-gaussian-rasterization maskrcnn-benchmark simple-knn tinycudann

conda:
  renamed: {brotli-python: brotli, pyarrow-core: pyarrow, soxr-python: soxr,
    cvxpy-base: cvxpy, dask-core: dask, faiss: faiss-cpu,
    geopandas-base: geopandas, ignite: pytorch-ignite, matplotlib-base: matplotlib,
    msgpack-python: msgpack, nbconvert-core: nbconvert, numpy-base: numpy, py-xgboost: xgboost, pyg: torch-geometric,
    pytables: tables, python-blosc: blosc, python-duckdb: duckdb, python-fastjsonschema: fastjsonschema,
    python-flatbuffers: flatbuffers, python-graphviz: graphviz, python-kaleido: kaleido, python-libarchive-c: libarchive-c,
    python-lmdb: lmdb, python-tzdata: tzdata, python-xxhash: xxhash, pytorch-cluster: torch-cluster,
    pytorch-geometric: torch-geometric, pytorch-scatter: torch-scatter, pytorch-sparse: torch-sparse,
    pytorch-spline-conv: torch-spline-conv, pysoundfile: soundfile, qtconsole-base: qtconsole, redis-py: redis,
    seaborn-base: seaborn}
  # conda packages whose PyPI counterparts have different version numbers, or skip versions.
  renumbered: {opencv: opencv-python-headless, opencv3: opencv-python-headless, py-opencv: opencv-python-headless,
    pyqt: pyqt5, psycopg2: psycopg2-binary}
  # Packages that TensorFlow's wheels pin tightly, by release. conda allows other versions, so its pins would conflict.
  pinned_by_tensorflow:
    1.0-: gast tensorboard tensorboard-data-server
    2.1-2.2: scipy
    2.2-2.3: astunparse
    2.4-2.6: absl-py flatbuffers grpcio opt-einsum six termcolor typing-extensions wrapt
    2.7-2.15: flatbuffers wrapt
  # Python packages that a pattern below, or a build string without `py`, would mistake for native libraries.
  # Each is the same project on PyPI.
  python: charset-normalizer cuda-bindings cuda-core cuda-pathfinder cuda-python dask jupyter libarchive-c libcst
    libensemble libertem libneuroml libpysal librosa libsass libsvm-official libtmux libusb1
    matplotlib qt-material qt-py seaborn

# Packages that are not installed. The first matching row applies. `conda` matches conda packages, `pip` the others.
# In a row with `native`, a pattern is only a guess, and a build string that mentions Python overrides it.
left_out:
  - reason: envbuild chooses and installs its own CUDA and cuDNN
    native: true
    any: cuda cudatoolkit cudatoolkit-dev cuda-toolkit cudnn cupti nccl pytorch-cuda nvidia-cublas nvidia-cublas-cu* nvidia-cudnn
      nvidia-cudnn-cu* nvidia-cufft* nvidia-cufile* nvidia-curand* nvidia-cusolver* nvidia-cusparse* nvidia-nccl*
      nvidia-nvjitlink* nvidia-nvshmem* nvidia-nvtx* nvidia-nvvm* nvidia-cuda-*
    conda: cuda-* cuda[0-9]* libcublas* libcudnn* libcufft* libcufile* libcurand* libcusolver* libcusparse*
      libnpp* libnv* magma* nsight-* nvcc* gds-tools cutensor
  - reason: the framework installs the version of this package that it needs
    any: jaxlib jax-cuda*-plugin jax-cuda*-pjrt triton pytorch-triton* torchtriton keras-nightly
      tf-estimator-nightly
    conda: libtorch libtensorflow* tensorflow-estimator pygpu libgpuarray
  # CuPy reaches this row only as conda's cupy-core, or if the matrix lacks CuPy.
  - reason: PyPI has a separate package for each CUDA version, such as cupy-cuda12x; add the right one with --with
    conda: cupy cupy-core faiss-gpu
  - reason: this package only steers conda's choice of builds
    conda: _* *-mutex python-abi python-abi3 python-gil cpuonly nomkl blas blas-devel cpython *-with-css *-with-format*
  - reason: the image already includes this package
    any: pip
    conda: setuptools wheel ca-certificates
  - reason: this line is an artefact of Debian's and Ubuntu's `pip freeze`
    any: pkg-resources
  - reason: this package belongs to Ubuntu's own Python, and is not on PyPI
    pip: apturl brlapi cloud-init command-not-found cupshelpers defer distro-info language-selector louis python-apt
      screen-resolution-extra ssh-import-id systemd-python ubuntu-* ufw unattended-upgrades unity-scope-* usb-creator xkit
  - reason: this is ROS's package; for TensorFlow write tensorflow
    any: tf
  - reason: this package is part of Python
    any: collections copy csv glob itertools json logging math os pickle random re shutil sqlite3 sys time tkinter
      warnings cpickle functools gzip hashlib io multiprocessing operator queue socket string struct subprocess tempfile
      threading urllib zipfile
  - reason: this package is for Windows or macOS only
    any: appnope applaunchservices appscript comtypes icc-rt m2-* m2w64-* menuinst msys2-* powershell-shortcut
      console-shortcut pyobjc* pypiwin32 pyreadline pyreadline3 python-app pywin32 pywinpty tensorflow-deps
      tensorflow-directml* tensorflow-metal triton-windows ucrt vc vc14-runtime vcomp14 vs20* win-inet-pton
      win-unicode-console win32-setctime wincertstore windows-curses winpty xlwings
  - reason: this package exists for conda only
    any: anaconda anaconda-* clyent conda conda-* libmambapy mamba micromamba mkl-fft mkl-random mkl-service mkl-umath
      navigator-updater nb-conda* pycosat
    conda: nbconvert-pandoc pyqt5-sip pyqt-impl sip pybind11-abi ruamel-yaml-conda backports
  - reason: this is a program, not a Python package; add Debian's with --apt
    conda: autoconf automake bash bazel binutils* cmake curl ffmpeg git git-lfs go graphviz htop imagemagick make mpich
      nodejs openjdk openmpi openssh pandoc perl pkg-config rsync rust sox swig tmux unzip vim wget zip r r-*
  - reason: this is a compiler; --devel adds one
    native: true
    conda: c-compiler cxx-compiler fortran-compiler compilers clang* gcc* gfortran* gxx* kernel-headers* sysroot*
  - reason: this is a system library, and PyPI's wheels bundle the libraries that they need
    native: true
    conda: lib* xorg-* xcb-* font-* fonts-* aws-c-* aws-crt-cpp aws-checksums aws-sdk-cpp azure-*-cpp ld-impl-* llvm llvm-*
      abseil-cpp alsa-lib aom arrow-cpp at-spi2-* atk* attr blosc boost boost-cpp brotli brotli-bin brunsli bzip2 c-ares
      c-blosc2 cairo cfitsio charls cyrus-sasl dav1d dbus double-conversion eigen expat fftw fmt fontconfig freeglut
      freetype freexl fribidi gdk-pixbuf geos geotiff gettext* gflags giflib glew glib glib-tools glog gmp gnutls
      gobject-introspection graphite2 grpc-cpp gsl gst-* gstreamer gtk* gts harfbuzz hdf4 hdf5 icu intel-openmp jasper
      jbig jpeg json-c jxrlib keyutils krb5 lame lcms2 lerc lmdb lz4-c lzo metis mkl mkl-devel mkl-include mpc mpfr mpg123
      mpi mysql mysql-common mysql-libs ncurses nettle ninja-base nspr nss ocl-icd* openblas openh264 openjpeg openldap
      openssl orc p11-kit pango pcre pcre2 pixman poppler* proj proj4 pthread-stubs pugixml pulseaudio* qhull qt qt-*
      qt6-* rdma-core re2 readline rhash s2n sleef snappy sqlite suitesparse svt-av1 tbb tbb-devel tk tzdata unixodbc
      utf8proc wayland x264 x265 xerces-c xkeyboard-config xxhash xz xz-* yaml yaml-cpp zeromq zfp zlib zlib-ng zstd
      glslang gstreamer-* imath intel-gmmlib intel-media-driver jack level-zero minizip muparser nlohmann-json onemkl-*
      opencl-headers openexr openjph prometheus-cpp rav1e sdl2 sdl3 shaderc soxr spirv-tools uriparser wayland-*

# Debian packages that a wheel needs and does not bundle. They are part of an image's name, so a new row here would
# make existing locks stale. Add new rows to the matrix instead.
apt:
  opencv-python: libgl1 libglib2.0-0
  opencv-contrib-python: libgl1 libglib2.0-0

# The `apt install` lines of Dockerfiles and scripts, which are mostly for Ubuntu.
scripts:
  renamed: {libgl1-mesa-glx: libgl1, libgl1-mesa-dev: libgl1, libsndfile1-dev: libsndfile1, libsndfile-dev: libsndfile1,
    libxrender-dev: libxrender1, libglib2.0-dev: libglib2.0-0, libosmesa6-dev: libosmesa6, libav-tools: ffmpeg}
  # Build tools, driver packages and interactive tools.
  not_for_jobs: "*-dev *-devel python* libpython* cuda* libcu* libnccl* libnv* nvidia-* linux-* docker* containerd* build-essential
    gcc* g++* gfortran* clang* llvm* make cmake ninja* auto* libtool pkg-config swig patchelf rustc cargo apt-*
    software-properties-* ca-certificates gnupg* gpg* lsb-* locales tzdata sudo systemd* curl wget aria2 rsync ssh
    openssh-* git git-lfs subversion mercurial *zip* unrar tar xz-utils vim* nano emacs* tmux screen htop less tree zsh
    bash* net-tools iputils-* procps psmisc man* nodejs npm"

# The release date of each Python version.
pythons: {3.6: 2016-12-23, 3.7: 2018-06-27, 3.8: 2019-10-14, 3.9: 2020-10-05, 3.10: 2021-10-04, 3.11: 2022-10-24,
  3.12: 2023-10-02, 3.13: 2024-10-07, 3.14: 2025-10-07, 3.15: 2026-10-01}

# For each Python, the releases that have a Linux wheel, from the file names on PyPI. A pin of one of these tells
# which Python a file was written for.
wheels:
  numpy: {3.6: 1.11.3-1.19, 3.7: 1.14.5-1.21, 3.8: 1.17.3-1.24, 3.9: 1.19.3-2.0, 3.10: 1.21.2-2.2, 3.11: 1.23.2-2.4,
    3.12: 1.26.0-, 3.13: 2.1.0-, 3.14: 2.3.2-, 3.15: 2.5.2-}
  scipy: {3.6: 0.18.1-1.5, 3.7: 1.1.0-1.7, 3.8: 1.3.2-1.10, 3.9: 1.5.4-1.13, 3.10: 1.7.2-1.15, 3.11: 1.9.2-1.17,
    3.12: 1.11.2-, 3.13: 1.14.1-, 3.14: 1.16.1-, 3.15: 1.18.1-}
  pandas: {3.6: 0.19.2-1.1, 3.7: 0.23.2-1.3, 3.8: 0.25.2-2.0, 3.9: 1.1.3-2.3, 3.10: 1.3.3-2.3, 3.11: 1.5.0-,
    3.12: 2.1.1-, 3.13: 2.2.3-, 3.14: 2.3.3-, 3.15: 3.0.6-}
  matplotlib: {3.6: 1.5.3-3.3, 3.7: 2.2.2-3.5, 3.8: 3.1.2-3.7, 3.9: 3.3.3-3.9, 3.10: 3.5.0-3.10, 3.11: 3.6.0-,
    3.12: 3.7.3-, 3.13: 3.9.2-, 3.14: 3.10.5-, 3.15: 3.11.2-}
  scikit-learn: {3.6: 0.18.1-0.24, 3.7: 0.19.2-1.0, 3.8: 0.22-1.3, 3.9: 0.24.0-1.6, 3.10: 1.0.2-1.7, 3.11: 1.1.3-1.9,
    3.12: 1.3.1-, 3.13: 1.5.2-, 3.14: 1.7.2-, 3.15: 1.9.1-}
  scikit-image: {3.6: 0.13.0-0.17, 3.7: 0.14.0-0.19, 3.8: 0.16.2-0.21, 3.9: 0.18.0-0.24, 3.10: 0.19.0-0.25,
    3.11: 0.20.0-, 3.12: 0.22.0-, 3.13: 0.25.0-, 3.14: 0.26.0-}
  h5py: {3.6: 2.6.0-3.1, 3.7: 2.8.0-3.8, 3.8: 2.9.0-3.11, 3.9: 3.0.0-3.14, 3.10: 3.6.0-, 3.11: 3.8.0-, 3.12: 3.10.0-,
    3.13: 3.12.0-, 3.14: 3.15.0-}
  pillow: {3.6: 4.0.0-8.4, 3.7: 5.2.0-9.5, 3.8: 6.2.1-10.4, 3.9: 8.0.0-11.3, 3.10: 8.3.2-12.3, 3.11: 9.2.0-,
    3.12: 10.0.0-, 3.13: 10.4.0-, 3.14: 11.3.0-, 3.15: 12.3.0-}
