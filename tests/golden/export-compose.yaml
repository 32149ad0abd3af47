# Written by `envbuild export`. This line keeps the file out of the image.
# tensorflow 2.9.3, Python 3.10, CUDA 11.2, cuDNN 8.1
# The image is made by: envbuild make tf==2.9 --gpu --card any
#
#   docker compose run --rm app python train.py

services:
  app:
    image: "envbuild:tf2.9.3-cuda11.2-py3.10"
    command: bash
    init: true
    stdin_open: true
    tty: true
    # The owner of the files that the container writes. With rootless Docker or Podman, you are 0:0.
    user: "${ENVBUILD_USER:-0:0}"
    # Data loaders pass batches through shared memory. It takes up only as much as they use.
    shm_size: 16gb
    working_dir: /work
    volumes:
      - ".:/work"
      # This project's compile caches and downloaded models.
      - home-0123456789abcdef:/home/user
    environment:
      CUDA_CACHE_MAXSIZE: "4294967296"
      TF_FORCE_GPU_ALLOW_GROWTH: "true"
      PYTHONUSERBASE: "/tmp/python"
      # These are taken from your shell, if it sets them.
      CUDA_VISIBLE_DEVICES:
      CUDA_DEVICE_ORDER:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  home-0123456789abcdef:
