# Causes outside packages, such as missing model files or no display. logs/catalog.py describes the fields.
format: 1

causes:
  model-file-missing:
    summary: The model's weights are not where the program looks for them.
    fix: Download them as the project describes, and check the path and the directory in which the program is started.
    signs:
      - strength: fatal
        general: true
        says:
          - "No such file or directory: '<file>'"
          - "<file>' (does not exist|not found|is not a checkpoint file|can not be found)"
          - "Load model from <file> failed ... File doesn't exist"
        where: {file: model-file}
        summary: The weights <file> are not where the program looks for them.
      - strength: likely
        says:
          - (no file named|does not appear to have a file named) (pytorch_model|diffusion_pytorch_model|model.safetensors|config.json)
          - is not a local folder and is not a valid model identifier
          - Repo id must (be in the form|use alphanumeric chars)
          - Can't load (tokenizer|the model|the configuration|config|weights) (for|of)
          - (SavedModel file does not exist at|Failed to find any matching files for)
          - No checkpoints found

  display-missing:
    summary: The program opens a window or an OpenGL context, and cannot reach a display.
    fix: >-
      Turn its window off, or run it with `xvfb-run`. For rendering without a screen, set MUJOCO_GL or PYOPENGL_PLATFORM
      to egl or osmesa.
    signs:
      - strength: fatal
        guess: true
        says:
          - (cannot|could not|couldn't|Unable to|Failed to) (connect to|open) (X server|display|X display)
          - (no display name and no $DISPLAY|The DISPLAY environment variable is missing|NoSuchDisplayException)
          - Cannot initialize a (headless |)EGL (device |)display
          - (Failed to initialize GLFW|Failed to initialize OpenGL|gladLoadGL error|GLEW initalization error)
      - strength: likely
        says: [Could not load the Qt platform plugin "xcb", "The function is not implemented. Rebuild the library with"]
        fix: >-
          With no screen, turn the window off and use opencv-python-headless. With one, keep a single OpenCV package, and
          install the libxcb libraries that QT_DEBUG_PLUGINS=1 names.

  text-encoding-wrong:
    summary: A file is read or written in the system's own encoding, which is not UTF-8.
    fix: Set PYTHONUTF8=1 (before Python 3.7, LC_ALL=C.UTF-8) and run it again.
    signs:
      - strength: likely
        says: ["'(gbk|charmap|cp932|cp949|cp950|ascii)' codec can't (decode|encode)"]
      - strength: fatal
        guess: true
        says: ['$''\r'': command not found', "^M: bad interpreter"]
        summary: A script has Windows line endings.
        fix: Convert it with `dos2unix`, or clone again with `git -c core.autocrlf=false clone`.

  path-unsuitable:
    summary: A path is longer than the 260 characters that Windows allows by default.
    fix: Turn on LongPathsEnabled in the registry, or keep the environment and TEMP in short paths.
    signs:
      - strength: fatal
        guess: true
        says:
          - does not have Windows Long Path support enabled
          - (The filename or extension is too long|[WinError 206]|Filename too long)
      - strength: likely
        when: [windows]
        says: ["Could not install packages due to an (OSError|EnvironmentError): [Errno 2] No such file"]
      - strength: likely
        says: ['error: could not create ''build\bdist.win ... No such file']
      - strength: likely
        says: ["(path|directory|folder) ... (contain|contains){few-words}(spaces|non-ASCII)"]
        summary: A path holds spaces or other characters that the program cannot handle.
        fix: Move the project to a path without such characters, and create its environment again.

  processes-cannot-connect:
    summary: The processes of a job on several GPUs cannot reach each other.
    fix: >-
      Give each job a free MASTER_PORT, and start no more processes than there are GPUs. NCCL_DEBUG=INFO tells what
      NCCL tried; NCCL_SOCKET_IFNAME and NCCL_P2P_DISABLE=1 are the usual fixes.
    signs:
      - strength: likely
        says:
          - The server socket has failed to (listen|bind)
          - "RuntimeError: Address already in use"
          - The client socket has (timed out|failed to connect to any)
          - (ncclSystemError|Duplicate GPU detected)
          - NCCL error ... unhandled system error
          - "env:// rendezvous: environment variable"
          - use_libuv was requested but PyTorch was buil
      - strength: likely
        says: [invalid device ordinal]
        summary: The job asks for a GPU by a number that this machine, or CUDA_VISIBLE_DEVICES, does not have.
        fix: Lower the number of processes or the GPU's number. Visible GPUs are counted from 0.
