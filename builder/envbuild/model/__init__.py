"""The immutable values that the stages of the pipeline pass to each other, and the formats in which they are stored.

Each value refines the one before it: Options, Request, Plan (which holds a LockSpec), Lock, ImageSpec and Report.
"""
