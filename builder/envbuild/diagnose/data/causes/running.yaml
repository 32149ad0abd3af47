# Causes of failures while a model runs. logs/catalog.py describes the fields.
format: 1

causes:
  shm-too-small:
    summary: The container's shared memory is too small for the data loader's workers.
    fix: >-
      Start the container with `--shm-size=8g` or `--ipc=host` (Kubernetes: an emptyDir with medium Memory at /dev/shm),
      or set num_workers=0.
    signs:
      - strength: fatal
        says:
          - "is killed by signal: Bus error"
          - Unexpected bus error encountered in worker
          - (workers are out of|insufficient) shared memory
          - unable to (write to|resize) file </torch_
          - unable to allocate shared memory
          - Error while (creating|attaching to) shared memory segment /dev/shm
          - "(posix_fallocate|failed to extend /dev/shm) ... No space left on device"
          - /dev/shm ... No space left on device
          - No space left on device(:|) '(/dev/shm|/psm_|/torch_)
          - (unable to mmap|unable to open shared memory object) ... No space left on device
          - NCCL WARN ... (failed to extend|Call to posix_fallocate failed)
          - shared memory ... No space left on device
      - strength: likely
        says: ["Bus error (core dumped)", "Fatal Python error: Bus error"]
      - strength: possible
        says:
          - DataLoader worker ... exited unexpectedly
          - (_multiprocessing.SemLock|multiprocessing/heap.py) ... No space left on device
          - (out of|not enough) shared memory
        unless: [killed]

  gpu-out-of-memory:
    summary: The GPU's memory is used up, by this program or by another.
    fix: >-
      Lower the batch size or use mixed precision, and look in `nvidia-smi` for other processes that hold memory.
    signs:
      - strength: fatal
        says:
          - CUDA(| error:) out of memory
          - "cuda runtime error (2) : out of memory"
          - OOM when allocating tensor ... (GPU_0_bfc|device:GPU|cuda_malloc)
          - RESOURCE(_|)EXHAUSTED ... (Out of memory|Failed to allocate)
          - cupy.cuda.memory.OutOfMemoryError
          - Error allocating {number} bytes of device memory
          - Dst tensor is not initialized
          - (cudaErrorMemoryAllocation|CNMEM_STATUS_OUT_OF_MEMORY)
          - "(cudaMalloc failed:|CUDA failed with error) out of memory"
          - "cudaSuccess (2 vs. 0) out of memory"
          - torch(.cuda|).OutOfMemoryError
          - Allocation on device ... would exceed allowed memory
          - (cuMemAlloc|cuMemAllocAsync|cudaMallocAsync) ... out of memory
          - "(CUDA failure|CUDA error) 2: out of memory"
      - strength: stated
        says: [CUDA_ERROR_OUT_OF_MEMORY]
      - strength: likely
        says: [CUDA-capable device ... busy or unavailable]
        summary: Another process has exclusive use of the GPU, or has filled its memory.
        fix: Look in `nvidia-smi` for a free GPU, and choose it with CUDA_VISIBLE_DEVICES.
      - strength: stated
        unless: [host-allocator]
        says: [OOM when allocating tensor]
      - strength: stated
        unless: [allocator-coped]
        says: ["_bfc) ran out of memory trying to allocate"]
      - strength: stated
        says: [(CUBLAS_STATUS_ALLOC_FAILED|CUDNN_STATUS_ALLOC_FAILED|CUSOLVER_STATUS_ALLOC_FAILED|CUFFT_ALLOC_FAILED)]
        fix: &leave-room >-
          cuDNN and cuBLAS need free memory to start, and TensorFlow and JAX take nearly all of it beforehand. Set
          TF_FORCE_GPU_ALLOW_GROWTH=true or XLA_PYTHON_CLIENT_PREALLOCATE=false, and close other programs on the GPU.
      - strength: stated
        when: [memory-full]
        says: [Could not create cudnn handle]
        fix: *leave-room
      - strength: likely
        unless: [memory-free]
        says:
          - "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
          - (failed to create cublas handle|cublasCreate)
          - CUBLAS_STATUS_NOT_INITIALIZED
          - Unable to find a valid cuDNN algorithm to run convolution
          - Trying to preallocate{few-words}of GPU memory while only
          - JAX pre-allocating too much device memory
          - (cuSolver internal error|Failed to create cuSolverDN instance|cusolverDnCreate)
          - failed to allocate ... from device
          - Could not allocate ... (on|from) (the |)(GPU|device)
          - "(Error|executing) ... Allocation on device"
        fix: *leave-room
      - strength: possible
        unless: [memory-free]
        says: cudnn-did-not-start
        fix: *leave-room
      - strength: possible
        says:
          - (CUDNN_STATUS_INTERNAL_ERROR|CUBLAS_STATUS_EXECUTION_FAILED|CUDNN_STATUS_EXECUTION_FAILED)
          - Blas (x|S|)GEM(M|V|MBatched|MStridedBatched) launch failed
          - (No algorithm worked!|Attempting to perform BLAS operation using StreamExecutor without BLAS support)
          - (out of|not enough|insufficient) (GPU|device|video) memory
          - (cuda|GpuArray|GPU is|GPU ran){few-words}out of memory
          - (CUSOLVER_STATUS_INTERNAL_ERROR|CUFFT_INTERNAL_ERROR|CUBLAS_STATUS_INTERNAL_ERROR|the resource allocation failed)
          - unable to find an engine to execute this computation
          - no supported devices found for platform CUDA
        unless: [memory-free]
        fix: *leave-room

  libdevice-missing:
    summary: XLA cannot find libdevice, which comes with CUDA's compiler and not with its run-time libraries.
    fix: >-
      Install cuda-nvcc (pip: nvidia-cuda-nvcc-cu12, or -cu11), and set XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR, where
      DIR holds nvvm/libdevice/libdevice.10.bc.
    image: any
    signs:
      - strength: fatal
        says:
          - libdevice not found at
          - libdevice is required by this HLO module but was not found
          - libdevice(.10|.compute_20.10|.compute_30.10|.compute_35.10|.compute_50.10).bc(:|) (not found|No such file)
          - (Missing libdevice file|Unable to find libdevice)
          - libdevice.10.bc{few-words}(not found|No such file|does not exist)
      - strength: likely
        says:
          - (Can't|Cannot|Could not|Couldn't|Failed to) (find|open|load) libdevice
          - libdevice{few-words}not found
      - strength: faint
        says: ["(UNKNOWN|UnknownError): ... JIT compilation failed", Generating device code failed]

  ptxas-missing:
    summary: XLA cannot find or start ptxas, CUDA's assembler.
    fix: >-
      Install cuda-nvcc (pip: nvidia-cuda-nvcc-cu12, or -cu11) and put the directory that holds ptxas on PATH, also for
      the notebook's kernel.
    image: any
    signs:
      - strength: fatal
        says:
          - ptxas returned an error during compilation ... Failed to launch ptxas
          - Couldn't find a suitable version of (ptxas|nvlink)
          - No PTX compilation provider is available
          - Cannot find ptxas
          - (XlaRuntimeError|RuntimeError|InternalError|NotFoundError) ... (Failed to launch|Couldn't invoke|Couldn't find) ptxas
          - "No such file or directory: 'ptxas'"
      - strength: likely
        unless: [driver-compiles-ptx]
        says: &ptxas-not-run
          - (Failed to launch|Couldn't invoke|Couldn't find|Can't find|Could not find) ptxas
          - Couldn't get ptxas(/nvlink|) version
          - "ptxas(.exe|)(:|) (command not found|not found|No such file)"
          - ptxas exited with non-zero error code (-1|127|32512)
          - "Failed to create process ... ptxas"
          - (Command|executable|program) 'ptxas(.exe|)' not found
          - Failed to (find|locate|run|execute) (ptxas|nvlink)
          - (Couldn't invoke|Failed to launch) nvlink
          - "'ptxas(.exe|)' is not recognized as"
      - strength: possible
        says: *ptxas-not-run
      - strength: possible
        says:
          - Relying on driver to perform ptx compilation
          - Invoking (ptxas|GPU asm compilation) ... (not supported on Windows|non-Windows platforms only)
          # The only programs that TensorFlow starts are CUDA's.
          - "subprocess.cc:{number}] (Call to CreateProcess failed|Start cannot spawn child process)"

  ptx-jit-slow:
    summary: >-
      The build has no machine code for this GPU, so the driver compiles it at start-up. That is slow, but it runs.
    fix: >-
      Use a build with code for this GPU. Or wait once and keep the result: set CUDA_CACHE_MAXSIZE=4294967296, and
      keep ~/.nv/ComputeCache between runs (in a container, on a volume).
    image: native
    signs:
      - strength: likely
        says:
          - was not built with CUDA kernel binaries compatible with compute capability
          - kernels will be jit-compiled from PTX
          - requires CUDA_VERSION >= {number} for optimal performance and fast startup time
          - CUDA driver must recompile the GPU libraries because your device is more recent
          - Falling back to the CUDA driver for PTX compilation
          - We fallback to the NVIDIA driver for some compilation
      - strength: possible
        when: [card-too-new]
        says: ["compute capability: {capability}", "major: {number} minor: {digit}"]
        fix: >-
          Use a build for a newer CUDA. This build is older than the GPU, and may fail or give wrong numbers once it
          starts.
