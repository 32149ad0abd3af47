# Public repositories, chosen before their files were seen. What a right plan must hold is model-labelled, from reading
# the code. `needs` are the modules that its main script imports.

AliaksandrSiarohin/first-order-model:
  commit: c0274845cb2dd8f0f2fe6da580d97b60fef90c91
  framework: "torch>=1.0,<3"
  needs: yaml tqdm imageio numpy skimage torch ffmpeg scipy sklearn pandas matplotlib PIL
bmild/nerf:
  commit: 14c55567a6d0fbd75d3fd12b0411f98160ba3237
  framework: "tensorflow>=1.14,<2"
  needs: tensorflow numpy imageio configargparse
carpedm20/DCGAN-tensorflow:
  commit: 62c9a2a7f74505cad30858bf40307c93e5bd9293
  framework: "tensorflow>=0.12,<2"
  needs: scipy numpy tensorflow six cv2 PIL
CompVis/stable-diffusion:
  commit: 21f890f9da3cfbeaba8e2ac3c425ee9e998d5229
  framework: "torch>=1.10,<2.1"
  needs: cv2 torch numpy omegaconf PIL tqdm imwatermark einops torchvision pytorch_lightning diffusers transformers
danijar/dreamerv2:
  commit: 07d906e9c4322c6fc2cd6ed23e247ccd6b7c8c41
  framework: "tensorflow>=2.4,<2.9"
  needs: numpy ruamel tensorflow tensorflow_probability cloudpickle gym
danijar/dreamerv3:
  commit: e3f02248693a79dc8b0ebd62c93683888ddaccfe
  framework: "jax>=0.4.26,<0.6"
  needs: elements numpy portal ruamel chex jax ninjax optax einops cloudpickle
deepseek-ai/DeepSeek-OCR-2:
  commit: 2f3699ebbb96fa8af32212e8c170f2cc28730fad
  framework: "torch>=2.4,<3"
  needs: torch transformers flash_attn
dennybritz/cnn-text-classification-tf:
  commit: 18762b459e21d9c70e5c242f8d43fc4e6db37a0d
  framework: "tensorflow>=1.0,<2"
  needs: tensorflow numpy
DepthAnything/Depth-Anything-V2:
  commit: a561b849ebae10a6f5ef49e26c83cbbcd36c71bf
  framework: "torch>=1.13,<3"
  needs: cv2 matplotlib numpy torch torchvision
facebookresearch/detr:
  commit: 29901c51d7fe8712168b8d0d64351170bc0f83e0
  framework: "torch>=1.5,<3"
  needs: numpy torch torchvision packaging pycocotools PIL scipy
facefusion/facefusion:
  commit: 33cc6b40a4a538023e12893a0439ce5062e56e36
  framework: "onnxruntime>=1.20,<2"
  needs: numpy tqdm cv2 onnxruntime scipy
google-deepmind/alphafold:
  commit: c77e5d2a8961d1a353632c462914ff0a32a950f6
  framework: "jax>=0.4.25,<0.5"
  needs: absl jax numpy Bio ml_collections haiku tensorflow openmm pdbfixer
google-research/bert:
  commit: eedf5716ce1268e56f0a50264a88cafad334ac61
  framework: "tensorflow>=1.11,<2"
  needs: tensorflow numpy six
google-research/multinerf:
  commit: 5b4d4f64608ec8077222c52fdf814d40acc10bc1
  framework: "jax>=0.3.14,<0.8"
  needs: jax flax optax gin absl numpy cv2 PIL dm_pix rawpy matplotlib pycolmap
google-research/vision_transformer:
  commit: c6de1e5378c9831a8477feb30994971bdc409e46
  framework: "jax>=0.4.25,<0.7"
  needs: jax flax optax clu absl ml_collections tensorflow tensorflow_datasets tensorflow_text flaxformer einops numpy
haotian-liu/LLaVA:
  commit: c121f0432da27facab705978f83c4ada465e46fd
  framework: "torch>=2.0,<2.4"
  needs: torch PIL requests transformers
huggingface/open-r1:
  commit: 1416fa0cf21595d2083b399a2a0bbddd7f6e9563
  framework: "torch>=2.6,<2.7"
  needs: datasets transformers trl torch huggingface_hub
jaywalnut310/vits:
  commit: 2e561ba58618d021b5b8323d3765880f7e0ecfdb
  framework: "torch>=1.6,<2"
  needs: torch numpy scipy librosa unidecode phonemizer matplotlib tensorboard
jcjohnson/pytorch-examples:
  commit: 0003fcdc606a79951e53bf8f46f8574fa4739f23
  framework: "torch>=0.4,<3"
  needs: torch
jwohlwend/boltz:
  commit: 832486dafed7b80e1246a3fed895e9bb03976558
  framework: "torch>=2.2,<3"
  needs: torch pytorch_lightning click rdkit numpy pandas Bio numba scipy einops fairscale gemmi
karpathy/nanochat:
  commit: 92d63d4e8bb4df75c3b71618f31ddde2378b2bcd
  framework: "torch>=2.8,<3"
  needs: wandb torch pyarrow filelock rustbpe tiktoken yaml requests jinja2
keithito/tacotron:
  commit: d26c763342518d4e432e9c4036a1aff3b4fdaa1e
  framework: "tensorflow>=1.3,<2"
  needs: tensorflow numpy librosa scipy matplotlib unidecode inflect
MatthieuCourbariaux/BinaryNet:
  commit: d7d45aefd2ada203575b29ebb148fb2c4d925e6d
  framework: "theano>=0.7,<=1.0.5"
  needs: numpy theano lasagne pylearn2
NVIDIA/tacotron2:
  commit: 185cd24e046cc1304b4f8e564734d2498c6e2e6f
  framework: "torch>=1.1,<1.8"
  needs: numpy torch tensorflow librosa scipy matplotlib unidecode inflect
NVlabs/stylegan2:
  commit: bf0fe0baba9fc7039eae0cac575c1778be1ce3e3
  framework: "tensorflow>=1.14,<2"
  needs: tensorflow numpy requests PIL
NVlabs/stylegan3:
  commit: c233a919a6faee6e36a316ddd4eddababad1adf9
  framework: "torch>=1.9,<2.6"
  needs: click torch psutil PIL numpy requests pkg_resources scipy
openai/CLIP:
  commit: d05afc436d78f1c48dc0dbf8e5980a9d471f35f6
  framework: "torch>=1.7.1,<3"
  needs: packaging torch PIL torchvision tqdm numpy ftfy regex
openai/whisper:
  commit: c0d2f624c09dc18e709e37c2ad90c039a4eb72a2
  framework: "torch>=1.10,<3"
  needs: numpy torch tqdm numba tiktoken
pfnet-research/sngan_projection:
  commit: e84b1a5f604de5fec268f37c3f26478e80b7f475
  framework: "chainer>=3.3,<7"
  needs: chainer cupy yaml numpy PIL scipy
Physical-Intelligence/openpi:
  commit: 15a9616a00943ada6c20a0f158e3adb39df2ccac
  framework: "jax>=0.5.0,<0.6"
  needs: jax flax numpy optax orbax torch transformers lerobot openpi_client tyro wandb etils
rampasek/GraphGPS:
  commit: 28015707cbab7f8ad72bed0ee872d068ea59c94b
  framework: "torch>=1.10,<2.1"
  needs: torch torch_geometric torch_scatter numpy yacs scipy sklearn torchmetrics ogb
SamsungSAILMontreal/TinyRecursiveModels:
  commit: e7b68717f0a6c4cbb4ce6fbef787b14f42083bd9
  framework: "torch>=2.5,<3"
  needs: yaml torch tqdm wandb coolname hydra pydantic omegaconf adam_atan2 numpy argdantic
sniklaus/softmax-splatting:
  commit: 43df87a387440446388f8aec72976c5e7a4a3996
  framework: "torch>=2.4,<3"
  needs: numpy PIL torch cupy
TensorSpeech/TensorFlowTTS:
  commit: 136877136355c82d7ba474ceb7a8f133bd84767e
  framework: "tensorflow>=2.2,<2.9"
  needs: tensorflow numpy yaml tqdm soundfile librosa scipy tensorflow_addons sklearn g2p_en pypinyin pyopenjtalk
tkipf/gcn:
  commit: 39a4089fe72ad9f055ed6fdb9746abdcfebc4d81
  framework: "tensorflow>=1.0,<2"
  needs: tensorflow numpy networkx scipy
tkipf/pygcn:
  commit: 1600b5b748b3976413d1e307540ccc62605b4d6d
  framework: "torch>=0.4,<3"
  needs: numpy torch scipy
tloen/alpaca-lora:
  commit: 8bb8579e403dc78e37fe81ffbb253c413007323f
  framework: "torch>=1.13,<2.4"
  needs: fire torch transformers datasets peft
ultralytics/yolov5:
  commit: 5081342f04fb287fc2e5f2b5a4e06752b7937b1c
  framework: "torch>=1.8,<3"
  needs: torch torchvision numpy yaml ultralytics cv2 PIL pandas matplotlib seaborn scipy psutil
williamleif/GraphSAGE:
  commit: a0fdef95dca7b456dab01cb35034717c8b6dd017
  framework: "tensorflow>=1.3,<2"
  needs: tensorflow numpy sklearn networkx
zzh8829/yolov3-tf2:
  commit: 2784050f2fc1ff060f4c8b3ac2db231370569aa8
  framework: "tensorflow>=2.1,<2.16"
  needs: absl tensorflow numpy cv2
