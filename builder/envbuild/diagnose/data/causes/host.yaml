# Causes in the machine's network, permissions, memory and disk space. logs/catalog.py describes the fields.
format: 1

causes:
  host-resources-exhausted:
    summary: The machine ran out of main memory (RAM).
    fix: >-
      Use fewer data-loader workers or a smaller model, or add memory or swap. For a build, set MAX_JOBS=1. For a
      container, raise its memory limit.
    signs:
      - strength: fatal
        says:
          - The paging file is too small for this operation
          - "[WinError 1455]"
          - "DefaultCPUAllocator: (can't allocate memory|not enough memory)"
          - OOM when allocating tensor ... by allocator (cpu|mklcpu)
          - "[Errno 12] Cannot allocate memory"
          - "(virtual memory exhausted|cc1plus: out of memory|compiler is out of heap space)"
          - "(Out of memory: Killed process|Reason: OOMKilled|Detected 1 oom-kill event)"
          - killed due to the node running low on memory
      - strength: fatal
        guess: true
        says:
          - Killed signal terminated program cc1plus
          - "internal compiler error: Killed"
          - "'cicc' died due to signal 9"
      - strength: likely
        says:
          - "is killed by signal: Killed"
          - "Signals.SIGKILL: 9"
          - "/pip/ ... MemoryError"
          - Signal 9 (SIGKILL) received
          - (exit code|exitcode|exited with code|return code)(:|=|) (137|-9)
          - (line|sh:) {number}(:|) {number} Killed
      - strength: fatal
        general: true
        unless: [shared-memory]
        says: [No space left on device, Disk quota exceeded, There is not enough space on the disk]
        summary: A disk is full.
        fix: Free some space, or point TMPDIR, PIP_CACHE_DIR or HF_HOME at a larger disk. `df -h` shows which is full.

  permission-denied:
    summary: This user lacks permission for a file, directory or socket that the installation or program needs.
    fix: Work in a virtual environment and in directories of your own. In a container, set HOME to a directory that you can write.
    signs:
      - strength: fatal
        says: [permission denied while trying to connect to the Docker]
        summary: This user has no permission to use the Docker socket.
        fix: Run `sudo usermod -aG docker $USER` and log in again, or use a rootless engine.
      - strength: fatal
        says: ["error: externally-managed-environment"]
        summary: The system does not allow pip to modify the system Python.
        fix: Make a virtual environment with `python3 -m venv .venv`, and install there.
      - strength: fatal
        general: true
        says:
          - "[Errno (13|30)] (Permission denied|Read-only file system): '{path}(-packages|/.cache|/.local|/.config|/.triton|/usr/)"
          - Could not install packages due to ... (Permission denied|Read-only file system|Access is denied|[WinError 5])
          - "getpwuid(): uid not found"
          - (EnvironmentNotWritableError|NotWritableError)
          - can't create or remove files in install directory
          - could not (create|delete) ... Permission denied
          - "cannot cache function ... no locator available"
      - strength: likely
        says:
          - running (install|develop|egg_info|build) ... (Permission denied|Access is denied)
          - ".sh: Permission denied"
          - "Cannot uninstall ... (distutils installed project|RECORD file not found|no RECORD file)"
      - strength: likely
        general: true
        says:
          - "(OSError|IOError|PermissionDeniedError|UnknownError|RuntimeError) ... Read-only file system"
        summary: The program writes to a read-only directory.
        fix: >-
          Send its results to a mounted directory, or under Slurm to $SLURM_SUBMIT_DIR. A job whose code is in its image
          cannot write to /work.

  download-failed:
    summary: >-
      A download failed: the server could not be reached, or rejected the request.
    fix: >-
      Check the address, the connection and any proxy (HTTPS_PROXY), and log in if the source is private. Behind a proxy
      that re-signs traffic, set SSL_CERT_FILE and REQUESTS_CA_BUNDLE to its certificate.
    signs:
      - strength: fatal
        when: [index-out-of-reach]
        guess: true
        says: [No matching distribution found]
      - strength: fatal
        guess: true
        unless: [went-on]
        says: ["fatal: (unable to access|could not read Username|early EOF|Could not read from remote repository)"]
      - strength: fatal
        general: true
        unless: [went-on]
        says:
          - CERTIFICATE_VERIFY_FAILED
          - (CondaHTTPError|CondaSSLError|LocalEntryNotFoundError|GatedRepoError|RepositoryNotFoundError)
          - (ReadTimeoutError|ConnectTimeoutError|ProxyError|ChunkedEncodingError|IncompleteRead|ContentTooShortError)
          - HTTPSConnectionPool(host= ... (Max retries exceeded|Read timed out)
          - "(urlopen error|Could not resolve host|Temporary failure in name resolution|Temporary failure resolving)"
          - HTTP Error (401|403|404|429|502|503)
          - "(401|403|404|429) Client Error: ... for url: https"
          - (RPC failed; curl|Connection timed out|Network is unreachable|RemoteDisconnected|[WinError 10060]|[WinError 10054])
          - We couldn't connect to 'https://
          - You are trying to access a gated repo
          - (pull access denied for|manifest unknown|failed to resolve source metadata for)
          - manifest for ... not found
          - (Connection broken|Connection aborted|Failed to download) ... (reset by peer|ConnectionResetError)
          - (toomanyrequests|429 Too Many Requests)
          - (NO_PUBKEY|Failed to fetch http)
          - (Cannot retrieve the public link of the file|Too many users have viewed or downloaded this file)
      - strength: fatal
        general: true
        says:
          - THESE PACKAGES DO NOT MATCH THE HASHES
          - Wheel ... located at ... is invalid
          - "PytorchStreamReader failed reading zip archive: failed finding central directory"
          - "UnpicklingError: invalid load key, '(v|<)'"
          - "Error while deserializing header: (HeaderTooLarge|MetadataIncompleteBuffer|header too large|incomplete)"
          - (unexpected EOF, expected|pickle data was truncated|checksum does not not match)
          - Unable to (synchronously |)open file ((truncated file|file signature not found)
        summary: A downloaded file is incomplete, or is an error page or a Git LFS pointer.
        fix: Delete it and fetch it again (in a repository, with `git lfs pull`), then compare its size with the source's.
