# Causes in the version of Python. logs/catalog.py describes the fields.
format: 1

causes:
  python-unsupported:
    summary: The code does not work on this version of Python.
    fix: >-
      Use a Python that the project names, or the version that was current when the project was released: `envbuild
      make -f requirements.txt --python VERSION`.
    signs:
      - strength: fatal
        says:
          - (Dynamo|torch.compile) is not supported on Python
          - Python {python}+ not yet supported for torch.compile
        summary: This torch runs on this Python, but its torch.compile does not.
        fix: Use the previous minor version of Python, or a later torch.
      - strength: fatal
        says:
          - Cannot install on Python version
          - "Python version mismatch: module was compiled for Python"
          - Module use of python{number}.dll conflicts with this version of Python
          - is newer than PyO3's maximum supported version
          - INCOMPATIBLE PYTHON VERSION
      - strength: fatal
        guess: true
        says:
          - No module named '(distutils|imp|cgi|audioop|pyaudioop|imghdr|aifc|asyncore|lib2to3|pipes|telnetlib|chunk)'
          - No module named 'distutils.msvccompiler'
          - module 'pkgutil' has no attribute 'ImpImporter'
          - module 'collections' has no attribute '(Mutable|Mapping|Iterable|Callable|Sequence|Hashable|Sized|Container|Set)
          - module '(inspect|time|asyncio|configparser|platform|fractions|base64|ast)' has no attribute '(getargspec|formatargspec|clock|coroutine|SafeConfigParser|linux_distribution|gcd|decodestring|Str|Num)'
          - cannot import name '(gcd|getargspec|formatargspec|SafeConfigParser)' from
          - mutable default ... is not allowed(:|) use default_factory
          - _evaluate() missing 1 required keyword-only argument(:|) 'recursive_guard'
          - "longintrepr.h(:|) (No such file|file not found)"
          - (PyThreadState|PyFrameObject|PyLongObject|PyTypeObject|struct _ts|struct _frame) ... (has no member named|incomplete type)
          - an integer is required (got type bytes)
          - (async=True|async = True|async=False) ... SyntaxError
        summary: The code uses something that this Python has removed.
        fix: >-
          Use the Python version that was current when the code was released, or a later release of the package that
          failed.
      - strength: fatal
        guess: true
        says:
          - "unsupported operand type(s) for {bar}: '(type|types.GenericAlias|_GenericAlias|ABCMeta|_TensorMeta|torch._C._TensorMeta)' and"
          - "'(type|ABCMeta)' object is not subscriptable"
          - module '(typing|functools|enum|itertools|contextlib|importlib.resources)' has no attribute
          - future feature annotations is not defined
          - No module named '(tomllib|zoneinfo|graphlib|dataclasses|importlib.metadata|contextvars)'
          - "'str' object has no attribute 'remove(prefix|suffix)'"
          - (dataclass|zip)() (got an unexpected keyword argument|takes no keyword arguments)
        summary: The code uses something that came with a later Python.
        fix: Use a later Python, or an earlier release of the package that failed.
      - strength: fatal
        general: true
        says: ["cannot import name '<name>' from '<module>"]
        where: {owner: python}
        summary: This Python's <module> has no <name>. The code is for an earlier or a later Python.
      - strength: fatal
        guess: true
        says:
          - Missing parentheses in call to 'print'
          - name '(xrange|unicode|basestring|raw_input|unichr|execfile)' is not defined
          - No module named '(cPickle|urllib2|StringIO|cStringIO|ConfigParser|Queue|urlparse|__builtin__)'
          - "'dict' object has no attribute '(iteritems|has_key|itervalues)'"
        summary: The code was written for Python 2.
        fix: Run it on Python 2.7, or port it.
      - strength: fatal
        general: true
        when: [installing]
        says: ["SyntaxError:"]
        summary: This Python cannot parse the package that is being installed. It may be Python 2.
        fix: Check `python --version`, and install with `python3 -m pip` in a Python that the project names.
      - strength: fatal
        general: true
        says:
          - "(Error|Exception): ... requires Python (version |)(>=|3.)"
          - Python (version |)(>= |){python}(+|.0|) (or later |or higher |or newer |or above |)(is |)required
          - Python (version |){python} is not (yet |)supported
          - "undefined symbol: (_|)Py"
          - "-packages/ ... SyntaxError: invalid syntax"
          - bad magic number in
          - (found|built|available) for (the active|this|your) version of Python
