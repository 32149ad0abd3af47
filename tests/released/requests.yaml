# Directories, and the arguments that `envbuild resolve` is given in each. answers/ holds the expected results.
empty:
  files: {}
  requests:
  - tf --gpu
  - tf --gpu --with "pandas>=1.1" --apt git
  - tf --gpu --python 3.8
  - tf --driver 410
  - tf --card any --gpu --devel
  - tf --cpu
  - tf==1.4 --gpu
  - tf==1.4 --cuda 10.1
  - tf==1.4 --card g5.xlarge --python 3.9
  - tf==1.4 --card any --gpu --devel
  - tf==1.4 --card rtx4090
  - tf==1.4 --with opencv-python --base ubuntu:22.04
  - tf==1.12 --gpu
  - tf==1.12 --cuda 12
  - tf==1.12 --gpu --python 3.8
  - tf==1.12 --gpu --as-of 2021-03-01
  - tf==1.12 --card any --gpu --devel
  - tf==1.12 --card 12.0
  - tf==1.15 --gpu
  - tf==1.15 --gpu --python 3.12
  - tf==1.15 --card "GTX 1080 Ti"
  - tf==1.15 --card K80
  - tf==1.15 --gpu --python 3.8
  - tf==1.15 --driver 410
  - tf==2.0 --gpu
  - tf==2.0 --cuda 11.8
  - tf==2.0 --gpu --with nvidia-cudnn-cu12
  - tf==2.0 --card K80
  - tf==2.0 --card A100 --driver 450
  - tf==2.0 --driver 410
  - tf==2.3 --gpu
  - tf==2.3 --card H100 --driver 525
  - tf==2.3 --gpu --with protobuf==4.25 --with tqdm --devel
  - tf==2.3 --card rtx4090
  - tf==2.3 --card g5.xlarge --python 3.9
  - tf==2.3 --cuda 12
  - tf==2.9 --gpu
  - tf==2.9 --gpu --with protobuf==4.25 --with tqdm --devel
  - tf==2.9 --card H100 --driver 525
  - tf==2.9 --card K80
  - tf==2.9 --cuda 11.8
  - tf==2.9 --card g5.xlarge --python 3.9
  - tf==2.15 --gpu
  - tf==2.15 --card "GTX 1080 Ti"
  - tf==2.15 --card g5.xlarge --python 3.9
  - tf==2.15 --gpu --with nvidia-cudnn-cu12
  - tf==2.15 --card A100 --driver 450
  - tf==2.15 --gpu --python 3.8
  - tf==2.15.0.post1 --gpu
  - tf==2.15.0.post1 --gpu --with "pandas>=1.1" --apt git
  - tf==2.15.0.post1 --cpu
  - tf==2.15.0.post1 --card "GTX 1080 Ti"
  - tf==2.15.0.post1 --cuda 11.8
  - tf==2.15.0.post1 --cuda 10.1
  - tf==2.20 --gpu
  - tf==2.20 --card H100 --driver 525
  - tf==2.20 --with numpy==2.0.0
  - tf==2.20 --card K80
  - tf==2.20 --card "GTX 1080 Ti"
  - tf==2.20 --card 12.0
  - '"tf>=2.4,<2.8" --gpu'
  - '"tf>=2.4,<2.8" --gpu --with protobuf==4.25 --with tqdm --devel'
  - '"tf>=2.4,<2.8" --with numpy==2.0.0'
  - '"tf>=2.4,<2.8" --card g5.xlarge --python 3.9'
  - '"tf>=2.4,<2.8" --driver 410'
  - '"tf>=2.4,<2.8" --card any --gpu --devel'
  - tf==2.99 --gpu
  - tf==2.99 --gpu --python 3.12
  - tf==2.99 --with opencv-python --base ubuntu:22.04
  - tf==2.99 --gpu --with "pandas>=1.1" --apt git
  - tf==2.99 --card 12.0
  - tf==2.99 --gpu --as-of 2021-03-01
  - tf==0.12 --gpu
  - tf==0.12 --cuda 12
  - tf==0.12 --card "GTX 1080 Ti"
  - tf==0.12 --driver 410
  - tf==0.12 --gpu --python 3.8
  - tf==0.12 --card any --gpu --devel
  - tensorflow-gpu==1.13.1 --gpu
  - tensorflow-gpu==1.13.1 --card H100 --driver 525
  - tensorflow-gpu==1.13.1 --gpu --with nvidia-cudnn-cu12
  - tensorflow-gpu==1.13.1 --gpu --with protobuf==4.25 --with tqdm --devel
  - tensorflow-gpu==1.13.1 --gpu --python 3.12
  - tensorflow-gpu==1.13.1 --with numpy==2.0.0
  - '"tensorflow[and-cuda]==2.16" --gpu'
  - '"tensorflow[and-cuda]==2.16" --gpu --python 3.12'
  - '"tensorflow[and-cuda]==2.16" --cuda 11.8'
  - '"tensorflow[and-cuda]==2.16" --card A100 --driver 450'
  - '"tensorflow[and-cuda]==2.16" --gpu --with "pandas>=1.1" --apt git'
  - '"tensorflow[and-cuda]==2.16" --card K80'
  - torch --gpu
  - torch --gpu --with nvidia-cudnn-cu12
  - torch --cuda 11.8
  - torch --python 3.5
  - torch --card g5.xlarge --python 3.9
  - torch --cuda 12
  - torch==1.1 --gpu
  - torch==1.1 --cuda 10.1
  - torch==1.1 --card K80
  - torch==1.1 --driver 410
  - torch==1.1 --card g5.xlarge --python 3.9
  - torch==1.1 --card "GTX 1080 Ti"
  - torch==1.7.1+cu110 --gpu
  - torch==1.7.1+cu110 --gpu --with protobuf==4.25 --with tqdm --devel
  - torch==1.7.1+cu110 --card rtx4090
  - torch==1.7.1+cu110 --cuda 11.8
  - torch==1.7.1+cu110 --gpu --with nvidia-cudnn-cu12
  - torch==1.7.1+cu110 --gpu --as-of 2021-03-01
  - torch==1.12 --gpu
  - torch==1.12 --cuda 12
  - torch==1.12 --python 3.5
  - torch==1.12 --card rtx4090
  - torch==1.12 --card g5.xlarge --python 3.9
  - torch==1.12 --card H100 --driver 525
  - torch==1.13 torchvision --gpu
  - torch==1.13 torchvision --cuda 12
  - torch==1.13 torchvision --gpu --with protobuf==4.25 --with tqdm --devel
  - torch==1.13 torchvision --with opencv-python --base ubuntu:22.04
  - torch==1.13 torchvision --card any --gpu --devel
  - torch==1.13 torchvision --card K80
  - torch==2.0 --gpu
  - torch==2.0 --card 12.0
  - torch==2.0 --driver 410
  - torch==2.0 --card "GTX 1080 Ti"
  - torch==2.0 --cpu
  - torch==2.0 --with numpy==2.0.0
  - torch==2.4 torchvision torchaudio --gpu
  - torch==2.4 torchvision torchaudio --gpu --python 3.8
  - torch==2.4 torchvision torchaudio --card 12.0
  - torch==2.4 torchvision torchaudio --card "GTX 1080 Ti"
  - torch==2.4 torchvision torchaudio --gpu --python 3.12
  - torch==2.4 torchvision torchaudio --card rtx4090
  - torch==2.6 --gpu
  - torch==2.6 --card g5.xlarge --python 3.9
  - torch==2.6 --card A100 --driver 450
  - torch==2.6 --gpu --with "pandas>=1.1" --apt git
  - torch==2.6 --cuda 12
  - torch==2.6 --card any --gpu --devel
  - '"torch>=2.4" --gpu'
  - '"torch>=2.4" --gpu --with protobuf==4.25 --with tqdm --devel'
  - '"torch>=2.4" --card "GTX 1080 Ti"'
  - '"torch>=2.4" --gpu --as-of 2021-03-01'
  - '"torch>=2.4" --card rtx4090'
  - '"torch>=2.4" --card any --gpu --devel'
  - torch==2.4 torchvision==0.12 --gpu
  - torch==2.4 torchvision==0.12 --gpu --with nvidia-cudnn-cu12
  - torch==2.4 torchvision==0.12 --card any --gpu --devel
  - torch==2.4 torchvision==0.12 --gpu --python 3.12
  - torch==2.4 torchvision==0.12 --cuda 12
  - torch==2.4 torchvision==0.12 --gpu --with protobuf==4.25 --with tqdm --devel
  - torchvision==0.15.2 --gpu
  - torchvision==0.15.2 --card g5.xlarge --python 3.9
  - torchvision==0.15.2 --card A100 --driver 450
  - torchvision==0.15.2 --cuda 11.8
  - torchvision==0.15.2 --driver 410
  - torchvision==0.15.2 --with numpy==2.0.0
  - jax --gpu
  - jax --gpu --with "pandas>=1.1" --apt git
  - jax --card K80
  - jax --with numpy==2.0.0
  - jax --card A100 --driver 450
  - jax --card any --gpu --devel
  - jax==0.4.22 --gpu
  - jax==0.4.22 --cuda 12
  - jax==0.4.22 --with numpy==2.0.0
  - jax==0.4.22 --card g5.xlarge --python 3.9
  - jax==0.4.22 --python 3.5
  - jax==0.4.22 --driver 410
  - jax==0.4.30 --gpu
  - jax==0.4.30 --gpu --python 3.8
  - jax==0.4.30 --cpu
  - jax==0.4.30 --card g5.xlarge --python 3.9
  - jax==0.4.30 --with numpy==2.0.0
  - jax==0.4.30 --gpu --python 3.12
  - '"jax[cuda13]" --gpu'
  - '"jax[cuda13]" --gpu --python 3.8'
  - '"jax[cuda13]" --card K80'
  - '"jax[cuda13]" --gpu --python 3.12'
  - '"jax[cuda13]" --cuda 11.8'
  - '"jax[cuda13]" --python 3.5'
  - keras --gpu
  - keras --gpu --with nvidia-cudnn-cu12
  - keras --card g5.xlarge --python 3.9
  - keras --card any --gpu --devel
  - keras --cuda 11.8
  - keras --driver 410
  - keras==1.1.0 theano==0.8.2 --gpu
  - keras==1.1.0 theano==0.8.2 --gpu --as-of 2021-03-01
  - keras==1.1.0 theano==0.8.2 --card g5.xlarge --python 3.9
  - keras==1.1.0 theano==0.8.2 --card 12.0
  - keras==1.1.0 theano==0.8.2 --card rtx4090
  - keras==1.1.0 theano==0.8.2 --driver 410
  - keras==2.2.4 --gpu
  - keras==2.2.4 --card 12.0
  - keras==2.2.4 --with opencv-python --base ubuntu:22.04
  - keras==2.2.4 --gpu --as-of 2021-03-01
  - keras==2.2.4 --cuda 11.8
  - keras==2.2.4 --card "GTX 1080 Ti"
  - keras==2.4 tf==1.15 --gpu
  - keras==2.4 tf==1.15 --card 12.0
  - keras==2.4 tf==1.15 --gpu --with nvidia-cudnn-cu12
  - keras==2.4 tf==1.15 --gpu --python 3.8
  - keras==2.4 tf==1.15 --gpu --with protobuf==4.25 --with tqdm --devel
  - keras==2.4 tf==1.15 --cuda 10.1
  - keras jax --gpu
  - keras jax --with opencv-python --base ubuntu:22.04
  - keras jax --gpu --with "pandas>=1.1" --apt git
  - keras jax --card any --gpu --devel
  - keras jax --cpu
  - keras jax --python 3.5
  - keras==3.5 torch --gpu
  - keras==3.5 torch --card H100 --driver 525
  - keras==3.5 torch --driver 410
  - keras==3.5 torch --card "GTX 1080 Ti"
  - keras==3.5 torch --gpu --python 3.12
  - keras==3.5 torch --gpu --python 3.8
  - keras==2.9 jax --gpu
  - keras==2.9 jax --gpu --with nvidia-cudnn-cu12
  - keras==2.9 jax --with numpy==2.0.0
  - keras==2.9 jax --python 3.5
  - keras==2.9 jax --card H100 --driver 525
  - keras==2.9 jax --cuda 12
  - theano --gpu
  - theano --gpu --with protobuf==4.25 --with tqdm --devel
  - theano --card any --gpu --devel
  - theano --cuda 11.8
  - theano --card K80
  - theano --gpu --with nvidia-cudnn-cu12
  - tf==2.9 torch --gpu
  - tf==2.9 torch --card A100 --driver 450
  - tf==2.9 torch --cuda 10.1
  - tf==2.9 torch --card K80
  - tf==2.9 torch --cuda 12
  - tf==2.9 torch --gpu --python 3.12
  - tf==2.18 torch==2.5 --gpu
  - tf==2.18 torch==2.5 --gpu --with "pandas>=1.1" --apt git
  - tf==2.18 torch==2.5 --cuda 10.1
  - tf==2.18 torch==2.5 --driver 410
  - tf==2.18 torch==2.5 --python 3.5
  - tf==2.18 torch==2.5 --gpu --with protobuf==4.25 --with tqdm --devel
  - tf jax torch --gpu
  - tf jax torch --card H100 --driver 525
  - tf jax torch --card g5.xlarge --python 3.9
  - tf jax torch --gpu --as-of 2021-03-01
  - tf jax torch --driver 410
  - tf jax torch --gpu --with protobuf==4.25 --with tqdm --devel
  - tf==1.15 jax --gpu
  - tf==1.15 jax --with numpy==2.0.0
  - tf==1.15 jax --cuda 10.1
  - tf==1.15 jax --card rtx4090
  - tf==1.15 jax --gpu --with nvidia-cudnn-cu12
  - tf==1.15 jax --card K80
  - tf==2.6 torch==2.6 --gpu
  - tf==2.6 torch==2.6 --python 3.5
  - tf==2.6 torch==2.6 --with opencv-python --base ubuntu:22.04
  - tf==2.6 torch==2.6 --cpu
  - tf==2.6 torch==2.6 --cuda 10.1
  - tf==2.6 torch==2.6 --driver 410
  - tf2.9
  - tf==2.9 --gpu --cpu
  - tf --python 3
  - tf --cuda eleven
  - tf --card nonsense
  - tf --as-of yesterday
  - tf --apt "git curl"
  - tf --base https://x
  - cudnn==8
  - python==3.9
  - torch==2.4+rocm
  - tf==2.9 tf==2.10
  - tf --with 'not a package'
  - tf --without numpy
  - --with torch==2.4 tf==2.18
  - torch==2.1+cu118 --cuda 12
  - tf-cpu --card T4
  - tf==2.9.0rc1
  - torch==1.0.1.post2 --gpu
  - jaxlib
pins:
  files:
    requirements.txt: |
      tensorflow==2.9.3
      numpy==1.22.4
      pandas
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt --gpu --as-of 2022-01-01
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --cuda 11.8
bound-broken:
  files:
    requirements.txt: |
      tensorflow==2.9.3
      tqdm
      numpy==2.0.0
      protobuf==4.25.0
  requests:
  - -f requirements.txt
  - -f requirements.txt --card "GTX 1060" --driver 440
  - -f requirements.txt --card rtx4090
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt --gpu --as-of 2022-01-01
local-version:
  files:
    requirements.txt: |
      -f https://download.pytorch.org/whl/torch_stable.html
      torch==1.10.1+cu113
      torchvision==0.11.2+cu113
      torch-scatter==2.0.9+pt110cu113
  requests:
  - -f requirements.txt
  - -f requirements.txt --card rtx4090
  - -f requirements.txt --cpu
  - -f requirements.txt --card 12.0
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
two-frameworks:
  files:
    requirements.txt: |
      torch==1.7.1+cu101
      tensorflow==1.15.2
      scipy
  requests:
  - -f requirements.txt
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --card "GTX 1060" --driver 440
  - -f requirements.txt --card rtx4090
freeze:
  files:
    requirements.txt: |
      Keras==2.2.4
      tensorflow-gpu==1.13.1
      Theano==1.0.4
      pkg-resources==0.0.0
      numpy @ file:///tmp/build/numpy_1603/work
      pywin32==227
      sklearn==0.0
  requests:
  - -f requirements.txt
  - -f requirements.txt --python 3.12
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --card 12.0
implied:
  files:
    requirements.txt: |
      timm
      transformers[torch]>=4
      opencv-python
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --as-of 2022-01-01
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --python 3.12
  - -f requirements.txt --card 12.0
jax-plugin:
  files:
    requirements.txt: |
      jaxlib==0.4.30
      jax-cuda12-plugin==0.4.30
      flax
      nvidia-cublas-cu12==12.3.4.1
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --card 12.0
markers:
  files:
    requirements.txt: |
      tensorflow==2.4.1; python_version < '3.9'
      tensorflow==2.12.0; python_version >= '3.9'
      dataclasses; python_version < '3.7'
  requests:
  - -f requirements.txt
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --python 3.12
  - -f requirements.txt --card "GTX 1060" --driver 440
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
includes:
  files:
    requirements.txt: |
      -r base.txt
      -c limits.txt
      -e .
      --pre
      helper @ git+https://git.example/helper@v1
    base.txt: |
      torch>=2.1
      matplotlib
    limits.txt: |
      matplotlib<3.9
  requests:
  - -f requirements.txt
  - -f requirements.txt torch==2.6 --gpu
  - -f requirements.txt --gpu --as-of 2022-01-01
  - -f requirements.txt --cpu
  - -f requirements.txt --cuda 11.8
extra-index:
  files:
    requirements.txt: |
      --extra-index-url https://me:pw@pypi.corp.example/simple
      jax[cuda12]
      corp-tools==1.0
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --as-of 2022-01-01
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt torch==2.6 --gpu
contradiction:
  files:
    requirements.txt: |
      torch==2.4.0
      scipy==1.10
      scipy>=1.12
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt --card 12.0
  - -f requirements.txt --python 3.12
  - -f requirements.txt --card "GTX 1060" --driver 440
unknown-release:
  files:
    requirements.txt: |
      torch==0.4.1
      torchvision==0.2.1
  requests:
  - -f requirements.txt
  - -f requirements.txt --card rtx4090
  - -f requirements.txt --python 3.12
  - -f requirements.txt --cpu
  - -f requirements.txt torch==2.6 --gpu
no-framework:
  files:
    requirements.txt: |
      numpy
  requests:
  - -f requirements.txt
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --gpu --as-of 2022-01-01
  - -f requirements.txt --cpu
  - -f requirements.txt torch==2.6 --gpu
old-pins:
  files:
    requirements.txt: |
      torch
      numpy==1.19.5
      pillow==8.1.0
  requests:
  - -f requirements.txt
  - -f requirements.txt --gpu --with tqdm==4.60 --apt curl
  - -f requirements.txt --cuda 11.8
  - -f requirements.txt --card 12.0
  - -f requirements.txt --python 3.12
conda-toolkit:
  files:
    environment.yml: |
      channels: [pytorch, bioconda]
      dependencies:
        - python=3.8
        - pytorch=1.9.0
        - cudatoolkit=11.1
        - ffmpeg
        - pip:
            - einops
  requests:
  - -f environment.yml
  - -f environment.yml --card 12.0
  - -f environment.yml --card "GTX 1060" --driver 440
  - -f environment.yml --card rtx4090
  - -f environment.yml --gpu --as-of 2022-01-01
conda-gives-way:
  files:
    environment.yml: |
      dependencies:
        - python=3.7
        - tensorflow-gpu=2.4.1
        - cudatoolkit=10.1
        - gast=0.4.0
        - pytables
  requests:
  - -f environment.yml
  - -f environment.yml --card rtx4090
  - -f environment.yml --cpu
  - -f environment.yml --gpu --as-of 2022-01-01
  - -f environment.yml --python 3.12
conda-python:
  files:
    environment.yml: |
      dependencies:
        - python=3.11
        - tensorflow=1.15
  requests:
  - -f environment.yml
  - -f environment.yml --card rtx4090
  - -f environment.yml --gpu --with tqdm==4.60 --apt curl
  - -f environment.yml --gpu --as-of 2022-01-01
  - -f environment.yml --python 3.12
conda-cpu:
  files:
    environment.yml: |
      dependencies:
        - pytorch=2.2
        - cpuonly
        - numpy=1.26
        - pip:
            - numpy==1.25.2
  requests:
  - -f environment.yml
  - -f environment.yml torch==2.6 --gpu
  - -f environment.yml --cpu
  - -f environment.yml --card "GTX 1060" --driver 440
  - -f environment.yml --card rtx4090
uv:
  files:
    pyproject.toml: |
      [project]
      name = "p"
      requires-python = ">=3.10"
      dependencies = ["rich"]
      [project.optional-dependencies]
      cpu = ["torch==2.5.1"]
      cu121 = ["torch==2.5.1"]
      test = ["pytest"]
      [tool.uv.sources]
      torch = [{ index = "cu", extra = "cu121" }]
      [[tool.uv.index]]
      name = "cu"
      url = "https://download.pytorch.org/whl/cu121"
      explicit = true
  requests:
  - -f pyproject.toml
  - -f pyproject.toml --cuda 11.8
  - -f pyproject.toml --card "GTX 1060" --driver 440
  - -f pyproject.toml --python 3.12
  - -f pyproject.toml --gpu --with tqdm==4.60 --apt curl
poetry:
  files:
    pyproject.toml: |
      [tool.poetry.dependencies]
      python = "^3.9"
      tensorflow = "~2.11"
      keras = "^2.11"
      [tool.poetry.group.dev.dependencies]
      black = "*"
  requests:
  - -f pyproject.toml
  - -f pyproject.toml --cuda 11.8
  - -f pyproject.toml --cpu
  - -f pyproject.toml --gpu --as-of 2022-01-01
  - -f pyproject.toml --gpu --with tqdm==4.60 --apt curl
pipfile:
  files:
    Pipfile: |
      [packages]
      jax = "==0.4.26"
      optax = "*"
      [requires]
      python_version = "3.10"
  requests:
  - -f Pipfile
  - -f Pipfile --cpu
  - -f Pipfile --gpu --as-of 2022-01-01
  - -f Pipfile --python 3.12
  - -f Pipfile --card 12.0
project:
  files:
    envbuild.yaml: |
      format: 1
      frameworks: [torch==2.4]
      files: [requirements.txt]
      with: [jupyterlab]
      apt: [git]
      gpu: true
      python: 3.10
      card: RTX 4090
      driver: 550.54.14
    requirements.txt: |
      torch
      scikit-learn
  requests:
  - ''
  - --gpu --with tqdm==4.60 --apt curl
  - --cuda 11.8
  - --python 3.12
  - torch==2.6 --gpu
project-new-card:
  files:
    envbuild.yaml: |
      frameworks: [tf==1.15]
      card: H100
      cuda: 10.0
      python: 3.7
  requests:
  - ''
  - --card 12.0
  - --gpu --as-of 2022-01-01
  - --cpu
  - --python 3.12
project-python:
  files:
    envbuild.yaml: |
      frameworks: [tf==2.9, keras]
      python: 3.12
      gpu: false
  requests:
  - ''
  - --cuda 11.8
  - --card 12.0
  - --cpu
  - --gpu --as-of 2022-01-01
project-two-cudas:
  files:
    envbuild.yaml: |
      frameworks: [tf==2.9, torch==2.6]
      cuda: 11
      card: T4
  requests:
  - ''
  - --gpu --as-of 2022-01-01
  - --cuda 11.8
  - --cpu
  - --card "GTX 1060" --driver 440
project-mistake:
  files:
    envbuild.yaml: |
      frameworks: [jax]
      as-of: last week
  requests:
  - ''
  - torch==2.6 --gpu
  - --cuda 11.8
  - --cpu
  - --card rtx4090
project-key:
  files:
    envbuild.yaml: |
      frameworks: [jax]
      packages: [rich]
  requests:
  - ''
  - torch==2.6 --gpu
  - --gpu --as-of 2022-01-01
  - --python 3.12
  - --card "GTX 1060" --driver 440
