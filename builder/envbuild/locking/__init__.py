"""From a recipe to the exact files that build it.

locker      runs the rest, and places each file in a layer
previous    what may be kept of an earlier lock
debs, conda Debian's and conda-forge's files
indexes     what Python indexes list; `routes` says which index supplies what
solver, uv  one set of Python packages for a `Problem`
wheels      all Python packages, and the Python that suits them; `blame` words a failure
extras      the user's own packages, around the frameworks: under the matrix's `rules`, then `catching_up` and `holding`
families    one member of each family of packages that install the same files
remedies    the repairs that may cure a fault, with `lookups` for what is missing; `repairs` applies them
"""

from envbuild.locking.locker import can_lock, lacking_in_debian, lock, try_packages
from envbuild.locking.system import DEBIAN_12, BaseSystem

__all__ = ["DEBIAN_12", "BaseSystem", "can_lock", "lacking_in_debian", "lock", "try_packages"]
