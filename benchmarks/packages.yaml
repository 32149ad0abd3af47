# Requests for packages.py, each with a line of Python that uses the package. It runs in the image, with no network.
# torch is asked for with --gpu, since PyPI has no CPU build.

# Requests that once gave an image in which the package did not work. Every one must work.
known:
  jax --python 3.12 --with pandas==2.1.1: import pandas; assert pandas.Series([1, 2]).sum() == 3
  tf==2.6 --with soundfile==0.10.3.post1: import soundfile; soundfile.write("a.wav", [0.0] * 99, 8000)
  tf==2.6 --with pyzbar: from pyzbar import pyzbar; pyzbar.decode((bytes(64), 8, 8))
  tf==2.9 --with tensorflow-probability: &tfp >-
    import tensorflow_probability as tfp; tfp.distributions.Normal(0., 1.).sample()
  tf==2.9 --with tensorflow-text: import tensorflow_text as text; text.WhitespaceTokenizer().tokenize(["a b"])
  tf==2.17 --with tensorflow-probability: *tfp
  tf==1.13 --as-of 2019-03-09 --with scikit-image --with opencv-python: >-
    import cv2, numpy, skimage.transform; cv2.blur(skimage.transform.resize(numpy.ones((8, 8)), (4, 4)), (2, 2))
  torch==2.0 --gpu: &compile >-
    import torch; assert torch.compile(lambda x: x.sin() + 1)(torch.zeros(4)).sum() == 4
  torch==2.2 --gpu: *compile
  torch==2.3 --gpu: *compile
  torch==2.3 --gpu --with onnxruntime-gpu: >-
    import ctypes, os, torch, onnxruntime; folder = os.path.dirname(onnxruntime.__file__) + "/capi/libonnxruntime_providers_";
    import subprocess; said = subprocess.run(["ldd", folder + "cuda.so"], capture_output=True, text=True).stdout;
    loaded = open("/proc/self/maps").read();
    missing = [line.split()[0] for line in said.splitlines() if "not found" in line and line.split()[0] not in loaded];
    assert "libcudnn" in said and not missing, missing
  torch==2.4 --gpu --with torchtext: from torchtext.vocab import build_vocab_from_iterator as build; build([["a", "b"]])
  torch==2.5 --gpu: *compile
  torch==2.6 --gpu: *compile
  torch==2.6 --gpu --with xformers: >-
    import xformers.ops; from xformers import _cpp_lib; assert not _cpp_lib._cpp_library_load_exception
  torch==2.6 --gpu --with vllm: from vllm import LLM, SamplingParams; SamplingParams(temperature=0.5)
  torch==2.9 --gpu: *compile
  torch --gpu --with hydra-core: import hydra; from hydra import compose, initialize; assert hydra.__version__ >= "1.3"

# Widely used packages, with frameworks from 2018 on. They were chosen before any was tried. 57 of the 60 must work.
pairs:
  tf==1.12 --with opencv-python: import cv2, numpy; cv2.resize(numpy.zeros((8, 8), "uint8"), (4, 4))
  tf==1.12 --with scikit-learn: from sklearn.linear_model import Ridge; Ridge().fit([[0], [1]], [0, 1])
  tf==1.12 --with matplotlib: >-
    import matplotlib; matplotlib.use("agg"); import matplotlib.pyplot as p; p.plot([1, 2]); p.savefig("a.png")
  tf==1.12 --with tensorflow-hub: import tensorflow_hub as hub; hub.Module
  tf==1.12 --with tensorflow-probability: *tfp
  tf==1.12 --with gym: import gym; gym.make("CartPole-v0").reset()

  tf==1.15 --with tensorflow-datasets: import tensorflow_datasets as tfds; assert "mnist" in tfds.list_builders()
  tf==1.15 --with gensim: from gensim.models import Word2Vec; Word2Vec([["a", "b"]] * 9, min_count=1)
  tf==1.15 --with librosa: &librosa import librosa, numpy; librosa.feature.mfcc(y=numpy.random.rand(4096), sr=8000)
  tf==1.15 --with dm-sonnet: import sonnet, tensorflow as tf; sonnet.Linear(2)(tf.ones((1, 3)))
  tf==1.15 --with imgaug: >-
    import imgaug.augmenters as a, numpy; a.Affine(rotate=9).augment_image(numpy.zeros((8, 8, 3), "uint8"))
  tf==1.15 --with pycocotools: >-
    from pycocotools import mask; import numpy; mask.encode(numpy.ones((4, 4), "uint8", order="F"))

  tf==2.4 --with tensorflow-addons: >-
    import tensorflow as tf, tensorflow_addons as tfa; tfa.image.connected_components(tf.ones((4, 4)))
  tf==2.4 --with transformers: >-
    import transformers as t; model = t.TFBertModel(t.BertConfig(hidden_size=12, num_hidden_layers=1)); model(model.dummy_inputs)
  tf==2.4 --with spacy: import spacy; assert len(spacy.blank("en")("a b")) == 2
  tf==2.4 --with tensorflow-model-optimization: >-
    import tensorflow as tf, tensorflow_model_optimization as m; m.sparsity.keras.prune_low_magnitude(tf.keras.layers.Dense(2))
  tf==2.4 --with xgboost: import numpy, xgboost; xgboost.train({}, xgboost.DMatrix(numpy.eye(2), label=[0, 1]), 1)

  tf==2.9 --with tf-agents: >-
    from tf_agents.agents.dqn import dqn_agent; from tf_agents.environments import suite_gym; suite_gym.load("CartPole-v0")
  tf==2.9 --with keras-tuner: import keras_tuner; keras_tuner.HyperParameters().Int("a", 1, 3)
  tf==2.9 --with tensorflow-io: >-
    import tensorflow as tf, tensorflow_io as tfio; tfio.audio.resample(tf.zeros((99, 1)), 8000, 4000)
  tf==2.9 --with tf2onnx: >-
    import tensorflow as tf, tf2onnx; tf2onnx.convert.from_keras(tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))]))
  tf==2.9 --with shap: >-
    import numpy, shap; shap.KernelExplainer(lambda x: x.sum(1), numpy.eye(2)).shap_values(numpy.ones((1, 2)))
  tf==2.9 --with lightgbm: >-
    import lightgbm, numpy; lightgbm.train({}, lightgbm.Dataset(numpy.random.rand(99, 2), numpy.arange(99)), 1)

  tf==2.15 --with keras-cv: import keras_cv, tensorflow as tf; keras_cv.layers.RandomFlip()(tf.ones((1, 8, 8, 3)))
  tf==2.15 --with tensorflow-decision-forests: >-
    import tensorflow_decision_forests as forests; forests.keras.RandomForestModel()
  tf==2.15 --with mlflow: import mlflow; mlflow.log_metric("a", 1)
  tf==2.15 --with tensorflow-recommenders: import tensorflow_recommenders as r; r.tasks.Retrieval()

  tf --with tensorflow-hub: import tensorflow_hub as hub; hub.KerasLayer
  tf --with keras-hub: import keras_hub; keras_hub.layers.TransformerEncoder(4, 1)

  torch==1.4 --gpu --with pytorch-lightning: import pytorch_lightning as pl; pl.Trainer()
  torch==1.4 --gpu --with albumentations: >-
    import albumentations as a, numpy; a.Blur(p=1)(image=numpy.zeros((9, 9, 3), "uint8"))
  torch==1.4 --gpu --with tensorboardX: >-
    import tensorboardX; w = tensorboardX.SummaryWriter(); w.add_scalar("a", 1, 0); w.close()
  torch==1.4 --gpu --with transformers: &bert >-
    import torch, transformers as t; t.BertModel(t.BertConfig(hidden_size=12, num_hidden_layers=1))(torch.ones(1, 3).long())
  torch==1.4 --gpu --with pyro-ppl: import pyro, pyro.distributions as d; pyro.sample("a", d.Normal(0., 1.))

  torch==1.13 --gpu --with diffusers: >-
    import diffusers; diffusers.DDPMScheduler(); diffusers.UNet2DModel(block_out_channels=(32, 32, 32, 32))
  torch==1.13 --gpu --with timm: &timm >-
    import timm, torch; timm.create_model("resnet18").eval()(torch.ones(1, 3, 32, 32))
  torch==1.13 --gpu --with fastai: from fastai.vision.all import *; xresnet18()
  torch==1.13 --gpu --with kornia: import kornia, torch; kornia.filters.sobel(torch.ones(1, 1, 8, 8))
  torch==1.13 --gpu --with torch-geometric: >-
    import torch; from torch_geometric.nn import GCNConv; GCNConv(2, 2)(torch.ones(2, 2), torch.tensor([[0], [1]]))
  torch==1.13 --gpu --with torchdata: >-
    from torchdata.datapipes.iter import IterableWrapper; assert list(IterableWrapper([1])) == [1]
  torch==1.13 --gpu --with monai: import monai; monai.networks.nets.UNet(2, 1, 1, (4, 8), (2,))

  torch==2.4 --gpu --with peft: >-
    import peft, torch; peft.get_peft_model(torch.nn.Sequential(torch.nn.Linear(2, 2)), peft.LoraConfig(target_modules=["0"]))
  torch==2.4 --gpu --with bitsandbytes: import bitsandbytes; bitsandbytes.nn.Linear8bitLt(4, 4)
  torch==2.4 --gpu --with sentence-transformers: >-
    from sentence_transformers import SentenceTransformer, util; util.cos_sim([1., 0], [0., 1])
  torch==2.4 --gpu --with ultralytics: >-
    import torch, ultralytics; ultralytics.YOLO("yolov8n.yaml").model.eval()(torch.ones(1, 3, 32, 32))
  torch==2.4 --gpu --with openai-whisper: >-
    import wave, whisper; file = wave.open("a.wav", "w"); file.setparams((1, 2, 16000, 0, "NONE", "")); file.writeframes(bytes(32000));
    file.close(); whisper.log_mel_spectrogram(whisper.load_audio("a.wav"))
  torch==2.4 --gpu --with stable-baselines3: >-
    from stable_baselines3 import A2C; A2C("MlpPolicy", "CartPole-v1").learn(10)
  torch==2.4 --gpu --with lightning: import lightning; lightning.Trainer()
  torch==2.4 --gpu --with datasets: import datasets; datasets.Dataset.from_dict({"a":[1]}).with_format("torch")[0]
  torch==2.4 --gpu --with librosa: *librosa

  torch --gpu --with transformers: *bert
  torch --gpu --with timm: *timm
  torch --gpu --with accelerate: import accelerate, torch; accelerate.Accelerator().prepare(torch.nn.Linear(2, 2))

  jax==0.4.23 --with flax: &flax >-
    import flax.linen as nn, jax; nn.Dense(2).init(jax.random.PRNGKey(0), jax.numpy.ones(3))
  jax==0.4.23 --with dm-haiku: >-
    import haiku as hk, jax; hk.transform(lambda x: hk.Linear(2)(x)).init(jax.random.PRNGKey(0), jax.numpy.ones(3))
  jax==0.4.23 --with numpyro: >-
    import jax, numpyro.distributions as d, numpyro.infer; d.Normal().sample(jax.random.PRNGKey(0))
  jax==0.4.23 --with diffrax: >-
    import diffrax as d; d.diffeqsolve(d.ODETerm(lambda t, y, args: -y), d.Tsit5(), 0, 1, 0.1, 1.0)

  jax --with flax: *flax
  jax --with optax: import jax, optax; optax.adam(0.1).init(jax.numpy.ones(2))
  jax --with equinox: import equinox, jax; equinox.nn.Linear(2, 2, key=jax.random.PRNGKey(0))(jax.numpy.ones(2))
