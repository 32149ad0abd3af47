# Messages that look alarming but are harmless. logs/catalog.py describes the fields.
format: 1

causes:
  harmless:
    summary: These messages are harmless; nothing is wrong.
    fix: Nothing to do. TF_CPP_MIN_LOG_LEVEL=2 hides most of TensorFlow's.
    signs:
      - strength: stated
        when: [card-covered]
        says: card-named-unsupported
        fix: Nothing to do. Code for a lower capability of the same major version runs on this GPU.
      - strength: stated
        says:
          - Unable to register (cuDNN|cuFFT|cuBLAS) factory
          - computation placer already registered
          - All log messages before absl::InitializeLog() is called are written to STDERR
      - strength: stated
        says:
          - Could not find TensorRT
          - Cannot dlopen some TensorRT libraries
          - (Could not load dynamic library|Could not dlopen library) (lib|)nvinfer
        fix: Nothing to do. TensorRT is optional, and training does not use it.
      - strength: stated
        says:
          - NUMA node read from SysFS had negative value
          - could not open file to read NUMA node
          - built without NUMA support
          - Could not identify NUMA node of
        fix: Nothing to do. Most machines, and WSL2, report no NUMA node, and TensorFlow takes node 0.
      - strength: stated
        says:
          - This TensorFlow binary is optimized (with|to use)
          - Your CPU supports instructions that this TensorFlow binary was not compiled to use
          - wasn't compiled to use ... instructions, but these are available on your machine
          - oneDNN custom operations are on
          - rebuild TensorFlow with the appropriate compiler flags
        fix: Nothing to do. This is about CPU instructions that could make CPU work slightly faster.
      - strength: stated
        says:
          - The caller indicates that this is not a failure
          - "Garbage collection: deallocate free memory regions"
          - exceeds 10% of (free |)system memory
        fix: Nothing to do. Memory is tight, and the framework chose an algorithm that needs less.
      - strength: stated
        says:
          - which is older than the (ptxas|PTX compiler) (CUDA |)version
        fix: No action is required. XLA compiles on one thread until the driver is as new as its ptxas.
      - strength: stated
        says:
          - Unable to initialize backend '(tpu|tpu_driver|rocm|plugin)'
          - "Unable to initialize backend '(tpu|rocm)': module 'jaxlib.xla_extension' has no attribute"
          - Not creating XLA devices, tf_xla_enable_xla_devices not set
          - None of the MLIR optimization passes are enabled
          - this does not guarantee that XLA will be used
          - Compiled cluster using XLA!
          - disabling MLIR crash reproducer
          - "'+ptx{sm}' is not a recognized feature for this target"
          - TensorFloat-32 will be used for the matrix multiplication
          - TensorFloat32 tensor cores for float32 matrix multiplication available but not enabled
          - Local rendezvous is aborting with status(:|) OUT_OF_RANGE
          - this does not indicate an error and you can ignore this message
          - Skipping the delay kernel, measurement accuracy will be reduced
          - Delay kernel timed out
          - Registers are spilled to local memory
          - Passing (type, 1) or '1type' as a synonym of type is deprecated
          - Conversion of the second argument of issubdtype from
          - The name tf. ... is deprecated. Please use tf.
          - Applied workaround for CuDNN issue
          - Plan failed with a cudnnException
          - Attempting to run cuBLAS, but there was no current CUDA context
          - TypedStorage is deprecated
          - Successfully opened (dynamic|CUDA) library
          - Sets are not currently considered sequences
          - TfrtCpuClient created
          - MLIR V1 optimization pass is not enabled
          - The SHMEM allocation limit is set to the default
          - Using NumPy C-API based implementation for BLAS functions
          - The cuda backend is deprecated and will be removed
          - Trying algorithm ... is taking a while
          - None of the algorithms provided by cuDNN frontend heuristics worked
          - Overriding (orig_value|allow_growth) setting because
          - Creating new thread pool with default inter op setting
          - (Adding visible gpu devices|Device interconnect StreamExecutor|Loaded cuDNN version)
          - Created (TensorFlow |)device ... GPU:0 with {number} MB memory
          - (Filling up shuffle buffer|Shuffle buffer filled|Found untraced functions)
          - The calling iterator did not fully read the dataset being cached
          - AUTO sharding policy will apply DATA sharding policy
          - (AutoGraph could not transform|triggered tf.function retracing)
          - is slow compared to the batch time
          - No training configuration found in (the |)save file
          - (ptxas warning|Constant folding an instruction is taking|Very slow compile?)
          - Omitted potentially buggy algorithm
          - Ignoring Assert operator
          - Error occurred when finalizing GeneratorDataset iterator
          - (Using a while_loop for converting|Compiled the loaded model, but the compiled metrics)
          - Error in PredictCost() for the op
          - layout failed(:|) INVALID_ARGUMENT
          - "Protobuf gencode version ... is exactly one major version older"
          - Setting OMP_NUM_THREADS environment variable for each process
          - You are using a CUDA device ... that has Tensor Cores
          - Torch was not compiled with flash attention
          - Not enough SMs to use max_autotune
          - Could not initialize NNPACK
          - destroy_process_group() was not called before program exit
          - Device capability of ... unspecified, assuming
          - os.fork() was called. os.fork() is incompatible with multithreaded code
          - Explicitly requested dtype ... is not available, and will be truncated
          - CUDA lazy loading is not enabled
          - (Mapped name None to device|Using cuDNN version|Using gpu device|Using TensorFlow backend)
      - strength: stated
        when: [gpu-works]
        says: [Could not find cuda drivers on your machine]
        fix: Nothing to do. TensorFlow found its libraries later, and the GPU is in use.
      - strength: stated
        when: [cards-hidden]
        says: no-device
        fix: Nothing is broken. CUDA_VISIBLE_DEVICES hides the GPUs; unset it to use them.
      # Informational messages, and warnings that have nothing to do with the GPU.
      - strength: faint
        unless: [error-line]
        says:
          - I (tensorflow|external/xla|external/local_xla|external/org_tensorflow)/
          - W tensorflow/(core/kernels/data|core/grappler|core/data|core/platform/cloud|core/platform/profile_utils|python|lite)/
          - "WARNING:(tensorflow|absl):"
          - (Future|Deprecation)Warning
          - (is|are|has been|have been) deprecated
        fix: Probably nothing to do. These are informational messages and warnings, and the log shows no error.
