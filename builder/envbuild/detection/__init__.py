"""Reading a repository as an experienced engineer would, without running any of it.

evidence = gather(directory, matrix)                   # what its files, code and history say
draft = weigh(evidence, given, matrix, machine)     # a request, with the evidence for each value
"""

from envbuild.detection.evidence import Evidence, gather
from envbuild.detection.ranking import rank
from envbuild.detection.result import Conclusion, Detection

__all__ = ["Conclusion", "Detection", "Evidence", "gather", "rank"]
