"""Why a machine, a log or a training run is not what it should be."""
