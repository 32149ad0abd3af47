from pathlib import Path

import tensorflow as tf

twice = tf.load_op_library(str(next(Path(__file__).parent.glob("_op*.so")))).twice
