"""Why a GPU is no faster: measuring, and judging what was measured."""
