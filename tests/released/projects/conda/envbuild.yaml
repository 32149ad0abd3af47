files:
  - environment.yml
card: a100
