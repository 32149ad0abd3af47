# Causes that come from a GPU that is too old or too new for the build. logs/catalog.py describes the fields.
format: 1

causes:
  gpu-too-old:
    summary: This build, or its cuDNN, no longer supports the GPU's architecture.
    fix: Use an older release, or a build for an older CUDA, that still has code for this GPU.
    image: any
    signs:
      - strength: fatal
        says: [is not compatible with devices with SM <]
        fix: cuDNN 9.11 dropped GPUs before Turing. Use a build with cuDNN 9.10 or older.
      - strength: stated
        says:
          - no longer supports this GPU because it is too old
          - Ignoring (visible |)gpu device ... The minimum required Cuda capability
          - Ignoring (visible |)gpu device ... with Cuda compute capability
          - too old to be supported by the triton GPU compiler
          - Triton (only supports|requires) devices of (CUDA Capability|compute capability)
          - (CUDNN_STATUS_ARCH_MISMATCH|CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH|CUBLAS_STATUS_ARCH_MISMATCH)
          - Can not use cuDNN ... Device not supported
          - Device not supported by cuDNN
          - (cuDNN|CuDNN) requires ... compute capability (3.0|of 3.0)
          - is supported through the NVIDIA ... Legacy drivers
          - only supports Ampere GPUs or newer
          - (Current CUDA Device|Your setup|Your GPU) (does not|doesn't) support (bfloat16|bf16)
          - Requested (float16|int8|int8_float16|bfloat16) compute type, but the target device or backend do not support
          - Support for Maxwell and Pascal architectures is removed
          - requires .target sm_{sm} or higher
          - (compute capability|capability|architecture|SM)(_| of|) {capability} (or|and) (greater|higher|above|newer|later) is (required|needed)
          - (requires|needs|does not have){few-words}capability( of|) {capability} (or|and) (greater|higher|above|newer|later)
          - requires {capability} (compute |)capability
          - requires{few-words}(compute|CUDA) capability (>=|of at least|at least)
          - (your|this|the) (GPU|graphics card) is too old
          - is too old for these binaries
          - architecture in your current machine is (Kepler|Maxwell|Pascal), which is not compatible
          - (this|your) (GPU|graphics card){few-words}is no longer supported
          - (Kepler|Maxwell|Pascal|Volta){few-words}(not|no longer) supported
          - is only supported on (GPUs|devices) with compute capability
          - Minimum (required |)(compute |CUDA |)capability(:| is) {capability}. Current capability
      - strength: stated
        when: [card-too-old]
        says: card-named-unsupported
      - strength: fatal
        when: [card-too-old]
        says: &no-code-for-card
          - no kernel image is available
          - (CUDA_ERROR_NO_BINARY_FOR_GPU|cudaErrorNoKernelImageForDevice)
          - invalid device function
          - device kernel image is invalid
          - invalid value for --gpu-architecture
          - (CUDA error|CUDA failure)(:|=|) 209
          - (no binary for GPU|CUDA_ERROR_INVALID_DEVICE_FUNCTION|cudaErrorInvalidDeviceFunction)
      - strength: likely
        when: [card-too-old]
        says:
          - (No algorithm worked!|CUDNN_STATUS_EXECUTION_FAILED|CUBLAS_STATUS_NOT_SUPPORTED)
          - unable to find an engine to execute this computation
      - strength: possible
        unless: [card-too-new, card-covered, card-recent]
        says: *no-code-for-card
      # How cuDNN 9.11 and later fail on a GPU before Turing.
      - strength: likely
        unless: [card-too-new, card-recent]
        says: ["<unknown cudnn status: 5003>", CUDNN_STATUS_EXECUTION_FAILED_CUDART]

  gpu-too-new:
    summary: The GPU's architecture is newer than this build's CUDA version, so the build has no code that runs on it.
    fix: >-
      Use a build for a CUDA version that supports the GPU: 10.0 or later for Turing, 11.1 for Ampere, 11.8 for Ada
      and Hopper, 12.8 for Blackwell. Rebuild your own CUDA extensions too.
    image: native
    signs:
      - strength: fatal
        when: [card-too-new]
        says: *no-code-for-card
      - strength: stated
        unless: [card-too-old, card-covered, driver-compiles-ptx]
        says: card-named-unsupported
      - strength: stated
        says:
          - requires CUDA_VERSION >= {number} to work properly
          - which is not yet supported in this version of the container
          - Unknown CUDA arch ... or GPU not supported
          - is too new for these binaries
          - Program with .target 'sm_{sm}(a|)' cannot be compiled to future architecture
          - computeCapability not supported
          - architecture in your current machine is (Ampere|Ada|Hopper|Blackwell), which is not compatible
          - "'sm_{sm}(a|)' is not a recognized processor for this target"
      - strength: stated
        unless: [driver-compiles-ptx, card-too-old, card-covered]
        says: &ptxas-lacks-card
          - ptxas (too old|does not support CC)
          - is not defined for option 'gpu-name'
      - strength: stated
        when: [crash, driver-compiles-ptx]
        says: *ptxas-lacks-card
      - strength: stated
        when: [card-too-new]
        unless: [memory-full]
        says: &kernel-did-not-run
          - (CUBLAS_STATUS_EXECUTION_FAILED|CUDNN_STATUS_EXECUTION_FAILED|CUDNN_STATUS_MAPPING_ERROR)
          - Blas (x|S|)GEM(M|V|MBatched|MStridedBatched) launch failed
          - (CUDA_ERROR_INVALID_PTX|a PTX JIT compilation failed)
          - cuLaunchKernel ... failed with 'CUDA_ERROR_INVALID_HANDLE'
          - does not give good results for reduction
          - "cublas runtime error : the GPU program failed to execute"
          - "THCudaCheck FAIL ... THCGeneral.cpp ... error=11 : invalid argument"
          - "cuda runtime error (11) : invalid argument at ... THCGeneral.cpp"
      - strength: likely
        unless: [card-too-old, card-covered]
        says: *no-code-for-card
      - strength: likely
        unless: [card-too-old, card-covered, memory-full, ptx-is-faulty, handle-not-created]
        says: *kernel-did-not-run
      - strength: likely
        unless: [card-too-old, card-covered]
        says: ["Internal: Could not find the corresponding function", invalid value for --gpu-architecture]
      - strength: likely
        when: [card-recent]
        unless: [memory-full]
        says: ["cuFFT error: CUFFT_INTERNAL_ERROR"]
        fix: The FFT of CUDA 11.7 fails on Ada GPUs. Use a build for CUDA 11.8 or later.
      - strength: possible
        unless: [card-too-old]
        says: [NVRTC_ERROR_INVALID_OPTION, Unknown compute capability]
      - strength: faint
        when: [card-covered]
        says: *no-code-for-card
        fix: >-
          The framework has code for this GPU, so the missing code is in an extension. Rebuild the extension with
          TORCH_CUDA_ARCH_LIST set.
