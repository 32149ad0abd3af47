dependencies:
  - python=3.11
  - pytorch=2.3.1
  - pytorch-cuda=12.1
  - pip:
      - einops>=0.7
