"""The immutable values that the stages of the pipeline pass to each other, and the formats in which they are stored."""
