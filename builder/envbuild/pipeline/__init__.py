"""The stages that turn a project into a verified image.

| Stage   | Module               | Python API | Function that does the work, for the API and the command line |
| load    | load.py              | load       | load_project                                                  |
| resolve | resolve.py           | resolve    | resolve                                                       |
| lock    | lock.py              | lock       | ensure_locked                                                 |
| build   | make.py, obtain.py   | build      | obtain_image                                                  |
| verify  | verify.py            | verify     | run_checks                                                    |
| push    | push.py              | push       | publish                                                       |

`envbuild make` calls load_project, resolve, lock_if_project and then make_image, which runs the remaining stages. Each
stage returns an immutable value. Slow imports are inside functions, so that a command with nothing to do is quick.
"""
