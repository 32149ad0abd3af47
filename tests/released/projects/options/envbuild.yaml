frameworks:
  - tf==2.9
gpu: false
with:
  - tqdm
also:
  - rich>=12
apt:
  - less
