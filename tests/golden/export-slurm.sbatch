#!/bin/bash
# A heading
#
# Add your --partition, --account and --time here, or on sbatch's command line.
#SBATCH --job-name=train
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --gres=gpu:2

# Words after this file's name on sbatch's command line replace the command.
[ $# -gt 0 ] || set -- python train.py

# A module's Python packages, or those in ~/.local, would replace the verified ones.
unset PYTHONPATH PYTHONHOME
export PYTHONNOUSERSITE=1
export CUDA_CACHE_MAXSIZE="${CUDA_CACHE_MAXSIZE:-4294967296}"
export TF_FORCE_GPU_ALLOW_GROWTH="${TF_FORCE_GPU_ALLOW_GROWTH:-true}"
apptainer=$(command -v apptainer || command -v singularity)
[ "$apptainer" ] || { echo "The node has no apptainer command. Load its module before you submit." >&2; exit 127; }
here="type=bind,\"source=$PWD\",\"destination=$PWD\""
exec "$apptainer" exec --no-eval --nv --no-mount /work --pwd /work --mount "$here" docker://registry.example/team/images@sha256:0000000000000000000000000000000000000000000000000000000000000000 "$@"
