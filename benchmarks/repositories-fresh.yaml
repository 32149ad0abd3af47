# Public repositories that had no part in writing envbuild's detection, for its first-try figure. They are model-labelled from
# their imports and pins, before envbuild saw them.

karpathy/minGPT:
  commit: 37baab71b9abea1b76ab957409a1cc2fbfba8a26
  framework: "torch>=1.8,<3"
  needs: torch numpy regex requests
openai/gpt-2:
  commit: 9b63575ef42771a015060c964af2c3da4cf7c8ab
  framework: "tensorflow>=1.12,<2"
  needs: tensorflow fire numpy regex
facebookresearch/DiT:
  commit: ed81ce2229091fd4ecc9a223645f95cf379d582b
  framework: "torch>=1.13,<3"
  needs: torch torchvision timm diffusers PIL numpy
yunjey/stargan:
  commit: 94dd002e93a2863d9b987a937b85925b80f7a19f
  framework: "torch>=0.4,<3"
  needs: torch torchvision PIL numpy
KindXiaoming/pykan:
  commit: ecde4ec3274d3bef1ad737479cf126aed38ab530
  framework: "torch>=2.2,<2.3"
  needs: torch numpy sympy sklearn matplotlib pandas yaml tqdm
milesial/Pytorch-UNet:
  commit: 21d7850f2af30a9695bbeea75f3136aa538cfc4a
  framework: "torch>=1.13,<3"
  needs: torch torchvision wandb tqdm PIL numpy
zhixuhao/unet:
  commit: b45af4d458437d8281cc218a07fd4380818ece4a
  framework: "keras>=2,<2.4"
  needs: keras numpy skimage
hojonathanho/diffusion:
  commit: 1e0dceb3b3495bbe19116a5e1b3596cd0706c543
  framework: "tensorflow>=1.15,<2"
  needs: tensorflow tensorflow_datasets tensorflow_gan fire scipy PIL
facebookresearch/mae:
  commit: efb2a8062c206524e35e47d04501ed4f544c0ae8
  framework: "torch>=1.7,<2"
  needs: torch torchvision timm numpy tensorboard
luchris429/purejaxrl:
  commit: 31756b197773a52db763fdbe6d635e4b46522a73
  framework: "jax>=0.4,<0.6"
  needs: jax flax optax distrax gymnax brax chex navix
PetarV-/GAT:
  commit: 5af87e7fce2b90ae1cbd621cd58059036a3c7436
  framework: "tensorflow>=1.4,<2"
  needs: tensorflow numpy scipy networkx
yenchenlin/nerf-pytorch:
  commit: 63a5a630c9abd62b0f21c08703d0ac2ea7d4b9dd
  framework: "torch>=1.11,<1.12"
  needs: torch imageio cv2 matplotlib tqdm configargparse
Kyubyong/transformer:
  commit: fb023bb097e08d53baf25b46a9da490beba51a21
  framework: "tensorflow>=1.12,<1.13"
  needs: tensorflow numpy tqdm sentencepiece
titu1994/DenseNet:
  commit: 60b18584caf697fc0f78257c08509a0f020098ff
  framework: "keras>=2.2,<2.4"
  needs: keras keras_applications numpy sklearn
yang-song/score_sde:
  commit: 0acb9e0ea3b8cccd935068cd9c657318fbc6ce4c
  framework: "jax>=0.2.8,<0.3"
  needs: jax flax ml_collections tensorflow tensorflow_datasets
