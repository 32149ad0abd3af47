# Causes in code that was written for another release of the framework. logs/catalog.py describes the fields.
format: 1

causes:
  code-for-older-framework:
    summary: The code uses an API that the installed framework has removed or changed.
    fix: >-
      Install the framework release that the project names, or the release that was current when the project was
      written, as `envbuild make -f requirements.txt --as-of DATE` does. Otherwise port the code.
    signs:
      - strength: fatal
        guess: true
        says:
          - No module named 'tensorflow.contrib
          - module 'tensorflow(.compat.v1|)' has no attribute '(contrib|placeholder|Session|ConfigProto|get_default_graph|variable_scope|set_random_seed|gfile|app|flags|GraphDef)
        summary: The code was written for TensorFlow 1, and TensorFlow 2 is installed.
        fix: >-
          Port the code, or use TensorFlow 1.15: `envbuild make tf==1.15`. With `--gpu` that image supports GPUs up to
          Turing.
      - strength: fatal
        guess: true
        says:
          - is not (supported|compatible) (when|with) eager execution
          - (The Session graph is empty|Attempting to capture an EagerTensor without building a function)
          - is not available (with|in) Keras 3
          - (Keras 3 only supports V3|keras.optimizers.legacy is not supported in Keras 3)
          - A KerasTensor cannot be used as input to a TensorFlow function
          - "Argument(s) not recognized: {'(lr|decay)'"
          - is deprecated in the new Keras optimizer
          - "ValueError: Unrecognized keyword arguments"
          - The filepath provided must end in
          - Tried to convert 'shape' to a tensor and failed. Error(:|) None values not supported
          - (was|has been|were|have been) removed in (JAX|TensorFlow|Keras|PyTorch|torch)
          - Weights only load failed
          - torch.utils.ffi is deprecated
          - Legacy autograd function with non-static forward method is deprecated
          - invalid index of a 0-dim tensor
          - This function was deprecated since version {minor} and is now removed
          - Integer division of tensors using div or / is no longer supported
          - Subtraction, the - operator, with a bool tensor is not supported
          - stft requires the return_complex parameter
          - "unrecognized arguments: --local-rank"
          - (ReduceLROnPlateau|LR|Scheduler).__init__() got an unexpected keyword argument 'verbose'
          - "'Upsample' object has no attribute 'recompute_scale_factor'"
          - result type Float can't be cast to the desired output type (long int|__int64)
          - (AT_CHECK|THCudaCheck|THCState|THCCeilDiv|THCudaMalloc) (was not declared|is undefined|identifier not found)
          - (cannot convert|no suitable conversion function from) (const |)at::DeprecatedTypeProperties
      - strength: fatal
        guess: true
        says: header-not-found
        where: {file: removed-header}
        summary: The extension includes <file>, which this torch no longer has.
      - strength: fatal
        general: true
        says: name-not-in-module
        where: {module: shrinking-module}
        but: {caller: companion, name: added-name}
        summary: &lacks-name The code uses <module>.<name>, which the installed <package> has probably removed or moved.
      - strength: fatal
        general: true
        says: name-not-in-module
        where: {module: framework-module, name: removed-name}
        but: {caller: companion}
        summary: *lacks-name
      - strength: fatal
        general: true
        says: module-not-found
        where: {module: framework-submodule}
        but: {caller: companion, module: added-module}
        summary: The code imports <module>, which the installed <package> has probably removed or moved.
      - strength: likely
        says:
          - "error: ... is not a member of '(at|c10|torch|tensorflow)"
          - "error: (namespace|class) '(at|c10|torch|tensorflow) ... has no member"
          - "error: no member named ... in (namespace |)'(at|c10|torch|tensorflow)"
        summary: The extension uses a C++ name that this release of the framework lacks.
      - strength: likely
        says: signature-differs
        where: {caller: shrinking-module}
        but: {name: user-hook}
      - strength: likely
        says:
          - "'(Adam|SGD|RMSprop|Sequential|Model|Functional|KerasTensor|ArrayImpl|Config)' object has no attribute '(get_updates|predict_classes|predict_proba|fit_generator|_keras_shape|metrics_tensors|device_buffer|define_bool_state|lr)'"
          - "'Tensor' object has no attribute '_keras_"
          - not supported on PyTorch {version}
      - strength: possible
        says: name-not-in-module
        where: {module: framework-module}
        but: {caller: companion}
        general: true
        summary: *lacks-name
