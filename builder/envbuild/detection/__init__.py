"""Detection of the environment that a repository needs, without running any of its code.

evidence = gather(directory, matrix)                 # read its dependency files, code, documents and git history
detection = rank(evidence, given, matrix, machine)   # choose a value for each option that the user left open
plan = reconcile(detection, evidence, services)      # adjust the values until they can be planned and installed
"""

from envbuild.detection.evidence import Evidence, gather
from envbuild.detection.ranking import rank
from envbuild.detection.result import Conclusion, Detection

__all__ = ["Conclusion", "Detection", "Evidence", "gather", "rank"]
