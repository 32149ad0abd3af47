files:
  - requirements.txt
python: "3.11"
as-of: 2024-06-01
build-env:
  - MAX_JOBS=2
