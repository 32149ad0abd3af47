# `envbuild make` builds this, and pins every file of it in envbuild.lock. Commit both.
format: 1
frameworks:
  - tf==1.10
with:
  - tqdm
apt:
  - less
gpu: false
