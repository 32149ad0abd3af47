# Causes of failures to import a framework. logs/catalog.py describes the fields.
format: 1

causes:
  cpu-lacks-avx:
    summary: The build uses processor instructions (AVX, AVX2) that this CPU, or this virtual machine, does not offer.
    fix: >-
      In a virtual machine, pass the host's CPU type through. On an ARM Mac, use an ARM build and not an emulated
      x86 one. Otherwise use TensorFlow 1.5 or older, or build from source for this CPU.
    signs:
      - strength: fatal
        says:
          - instructions, but these aren't available on your machine
          - was built using AVX instructions, which your CPU
          - compiled with (avx|avx2|fma) enabled, but this feature is not available on this processor
      - strength: stated
        says:
          - "Illegal instruction(: 4| 4)"
          - Illegal instruction (core dumped)
          - "Fatal Python error: Illegal instruction"
          - illegal hardware instruction
          - "(signal|signal:|signal 4:|signal 4|Signals.) SIGILL"
          - SIGILL (0x4)
          - uncaught target signal 4
          - (exit code|exit status|exited with code) (132|-1073741795|3221225501|0xC000001D)
          - trap invalid opcode
          - (exit code|exit status|exited with code|return code)(:|) (0xC000001D|-1073741795)
          - "Windows fatal exception: code 0xc000001d"
          - (Instruction non permise|Instrucción ilegal|Instrução ilegal|Ungültiger Maschinenbefehl|Istruzione non consentita)
      - strength: likely
        unless: [cuda-illegal-instruction]
        says: [Illegal instruction]
      - strength: likely
        when: [names-tensorflow]
        says:
          - "DLL load failed ... A dynamic link library (DLL) initialization routine failed"
          - DLL load failed with error code (-1073741795|3221225501)
        fix: >-
          Check that the CPU has AVX; without it, use TensorFlow 1.5 or older. If it has, install the current
          Microsoft Visual C++ Redistributable, whose absence gives the same message.

  protobuf-too-new:
    summary: An old framework was installed with protobuf 4 or later.
    fix: Run `pip install "protobuf<3.21"`, or take a patch release of the framework that caps protobuf itself.
    image: any
    signs:
      - strength: fatal
        says:
          - Descriptors cannot (not |)be created directly
          - generated code is out of date and must be regenerated with protoc
          - Downgrade the protobuf package to 3.20
          - Set PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python (but this will use
      - strength: stated
        says:
          - "'(MessageFactory|SymbolDatabase)' object has no attribute 'GetPrototype'"
          - unexpected keyword argument 'including_default_value_fields'
          - FieldDescriptor' object has no attribute 'label'
          - unexpected keyword argument 'float_precision'
          - RepeatedCompositeContainer' object has no attribute '_values'
          - cannot import name 'service' from 'google.protobuf
          - No module named 'google.protobuf.pyext._message'
        fix: Install the newest protobuf that the framework was released with; `pip install "protobuf<5"` suits most.
      - strength: likely
        says:
          - requires protobuf ... <(3|4|5) ... but you(ll|) have protobuf (4|5|6|7).
          - protobuf requires Python '>=3.7' but the running Python is
          - google._upb._message ... has no attribute
          - protobuf{few-words}(4|5|6|7).{minor}{few-words}(is incompatible|not supported|is not compatible)
          - which is not compatible with the installed version ... Protocol Buffers
          - (has requirement|requires) protobuf ... < ... but (you have|found|you'll have) protobuf (4|5|6|7).

  numpy-too-new:
    summary: NumPy is newer than the framework supports.
    fix: Run `pip install "numpy<2"`, or move to a release built for NumPy 2 (TensorFlow 2.18, torch 2.3, JAX 0.4.26).
    image: any
    signs:
      - strength: fatal
        says:
          - compiled using NumPy 1.x cannot be run in
          - _ARRAY_API not found
          - was removed in the NumPy 2.0 release
          - "numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88"
          - module 'numpy' has no attribute '(float_|complex_|string_|unicode_|Inf|NaN|Infinity|product|trapz|in1d)'
          - cannot import name '(ComplexWarning|Inf|NaN|VisibleDeprecationWarning)' from 'numpy
          - Unable to avoid copy while creating an array as requested
          - compiled against ABI version 0x1000009 but this version of numpy is 0x2000000
      - strength: fatal
        says:
          - Cannot convert a symbolic (tf.|)Tensor ... strided_slice ... to a numpy array
        fix: Run `pip install "numpy<1.20"`; TensorFlow before 2.5 breaks on later ones.
      - strength: fatal
        says:
          - module 'numpy' has no attribute '(object|bool|int|float|complex|str|long|typeDict|asscalar|unicode)'
          - was a deprecated alias for the builtin
          - numpy.distutils.__config__' has no attribute 'blas(_ilp64|)_opt_info'
          - No module named 'numpy.(distutils|testing.decorators|testing.nosetester)'
        fix: >-
          Install the NumPy version that was current when the framework was released. `pip install "numpy<1.20"` suits
          releases up to 2021.
      - strength: likely
        says:
          - "RuntimeError: Numpy is not available"
          - Cannot convert a symbolic Tensor ... to a numpy array
          - numpy.core.(umath|_multiarray_umath) failed to import
          - Unable to convert function return value to a Python type! The signature was () -> handle
          - requires numpy ... < ... but you(ll|) have numpy 2.
          - Object arrays cannot be loaded when allow_pickle=False
          - has no attribute '_get_ndarray_c_version'
          - cannot import name '_validate_lengths' from 'numpy
          - A NumPy version >= ... is required for this version of SciPy (detected version 2.
          - (needs|requires) NumPy {minor} or less
          - module 'numpy(.core|.lib|.linalg|.testing|.random|)' has no attribute {numpy-name}
          - cannot import name {numpy-name} from 'numpy
          - No module named 'numpy.(lib.function_base|lib.arraysetops|lib.arraypad|lib.histograms|lib.utils|lib.type_check)
          - Failed to initialize NumPy
          - Numba needs NumPy ... or less
          - All ufuncs must have type numpy.ufunc
          - numpy.dtype size changed, may indicate binary incompatibility ... C header, got 88
          - was removed in NumPy 2
          - (has requirement|requires) numpy ... < ... but you(ll|) have numpy 1.2
      - strength: possible
        says: [numpy.core.multiarray failed to import]

  h5py-too-new:
    summary: An old Keras was installed with h5py 3 or later, which reads a saved model's strings differently.
    fix: Run `pip install "h5py<3"`, or move to TensorFlow 2.5 or later.
    image: any
    signs:
      - strength: fatal
        when: [keras-model-file]
        says: ["'str' object has no attribute 'decode'"]
      - strength: likely
        says:
          - "'Dataset' object has no attribute 'value'"
          - requires h5py ... but you(ll|) have h5py 3.
          - has requirement h5py ... but you(ll|) have h5py 3.
      - strength: possible
        unless: [other-traceback]
        says: ["AttributeError: 'str' object has no attribute 'decode'"]

  nvjitlink-mismatch:
    summary: An older libnvJitLink is loaded in place of the one that the wheel's CUDA libraries need.
    fix: >-
      Take the system's CUDA off LD_LIBRARY_PATH (`unset LD_LIBRARY_PATH`), so that the copy from the nvidia-nvjitlink
      wheel loads. If the error stays, upgrade that wheel to the version in the symbol's name.
    image: any
    signs:
      - strength: fatal
        says:
          - symbol(:|) (__|_|)nvJitLink
          - version libnvJitLink.so.{number} not defined
          - "libnvJitLink.so.{number}: version ... not found"
          - "undefined symbol: ... version libnvJitLink"
          - undefined reference to (__|)nvJitLink
          - entry point (__|)nvJitLink
          - nvJitLink{few-words}(is older than|too old|version mismatch)
      # JAX says no more than this when cuSPARSE cannot link.
      - strength: possible
        says: [The cuSPARSE library was not found, Unable to load cuSPARSE]
