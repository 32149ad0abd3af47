# Messages that causes in several files share. A sign gives such a name in place of its list of phrases.
format: 1

messages:
  # CUDA found no GPU.
  no-device:
    - (CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice)
    - no CUDA-capable device is detected
    - No CUDA GPUs are available
    - No visible GPU devices
    - Can't initialize NVML
  # The build says that it does not support the GPU.
  card-named-unsupported:
    - is not compatible with the current PyTorch installation
    - cuda capability supported by this version of PyTorch is
    - which is of compute capability (CC)
    - Unsupported gpu architecture
    - Value 'sm_{sm}(a|)' is not defined for option
    - which is not supported by this container
    - (Unsupported|Unknown|Invalid) (CUDA |)(arch|architecture|SM version)(:|) (sm_|compute_)
    - No supported GPU(s) detected to run this container
  # cuDNN did not start, for a reason that is given earlier or not at all.
  cudnn-did-not-start:
    - Failed to get convolution algorithm
    - DNN library initialization failed
    - Fail to find the dnn implementation
    - Failed to determine best cudnn convolution algorithm
    - (Error creating cudnn handle|Could not create cudnn handle|All algorithms tried for)
    - (dnn_support|dnn) != nullptr
    - GetConvolveAlgorithms
    - (cudnn PoolForward launch failed|cuDNN launch failure)
    - CUDNN_STATUS_NOT_INITIALIZED
  # gcc, clang and MSVC.
  header-not-found:
    - "(fatal error|error): <file>: No such file or directory"
    - "fatal error: '<file>' file not found"
    # Where the system's own words are in another language.
    - "fatal error: <file>: compilation terminated"
    - "Cannot open (include|source) file(:|) '<file>"
  # Shells, setuptools, subprocess, Go and cmd.exe.
  program-not-found:
    - "<program>: command not found"
    - "Command '<program>' not found"
    - "command not found: <program>"
    - "sh: {number}: <program>: not found"
    - "command '<program>' failed: (No such file|None)"
    - "unable to execute '<program>': No such file"
    - "exec: <program>: executable file not found"
    - "<program> is not recognized as (an internal or external command|the name of a cmdlet)"
    - "Cannot find command '<program>'"
    - "Command '['which', '<program>']' returned non-zero"
    - "No such file or directory: '<program>'"
  # The messages above that can only refer to a missing command.
  command-not-found:
    - "Command '<program>' not found, (but can be installed|did you mean)"
    - "<program>: command not found"
    - "zsh: command not found: <program>"
    - "sh: {number}: <program>: not found"
    - "exec: <program>: executable file not found"
    - "<program> is not recognized as (an internal or external command|the name of a cmdlet|a name of a cmdlet)"
    - "ObjectNotFound: (<program>:String) [], CommandNotFoundException"
  # glibc, musl, macOS and ctypes.
  library-not-found:
    - "(Error|libraries): <library>: cannot open shared object file"
    - "Error loading shared library <library>: No such file"
    - "Library not loaded: (@rpath/|)<library>"
    - "Could not find module '(C:|D:|E:|)<library>' (or one of its dependencies)"
  # Python's ways of saying that a module lacks what the code asks of it.
  name-not-in-module:
    - cannot import name '<name>' from '<module>
    - module '<module>' has no attribute '<name>
  module-not-found:
    - "Error: No module named '<module>"
    - "(python|python3|python.exe): No module named <module>"
  attribute-not-in-object:
    - "AttributeError: '<name>' object has no attribute"
    - "AttributeError: type object '<name>' has no attribute"
  # A call that does not fit the function.
  signature-differs:
    - <name>() got an unexpected keyword argument
    - <name>() got multiple values for (keyword |)argument
    - <name>() missing {number} required (positional|keyword-only) argument
    - <name>() takes {few-words} positional argument(s|) but
