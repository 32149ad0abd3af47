# `envbuild make` builds this, and pins every file of it in envbuild.lock. Commit both.
format: 1
frameworks:
  - keras
  - jax
with:
  - rich>=13
gpu: false
python: "3.11"
as-of: "2024-06-01"
