"""The stages that turn a project into a verified image. The command line and the Python API both call them.

    project = load(directory)        # load.py reads the options and the dependency files
    resolution = resolve(project)    # resolve.py chooses the frameworks, Python and CUDA, with no network
    locked = lock(resolution)        # lock.py pins every file by its hash
    image = build(locked)            # make.py finds, pulls or builds the image
    report = verify(image)           # verify.py checks that the image trains
    push(image)                      # push.py publishes the image

`make` in make.py chains the stages. Each stage returns an immutable value that holds the result of the stage before it.
Slow imports are inside functions, so that a command with nothing to do finishes quickly.
"""
