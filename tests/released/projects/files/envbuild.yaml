# `envbuild make` builds this, and pins every file of it in envbuild.lock. Commit both.
format: 1
files:
  - requirements.txt
gpu: true
card: RTX 4090
