"""Reading a repository as an experienced engineer would, without running any of it.

evidence = gather(folder, matrix)                   # what its files, code and history say
draft = weigh(evidence, given, matrix, machine)     # a request, with the evidence for each value
"""

from builder.survey.draft import Conclusion, Draft
from builder.survey.evidence import Evidence, gather
from builder.survey.weighing import weigh

__all__ = ["Conclusion", "Draft", "Evidence", "gather", "weigh"]
