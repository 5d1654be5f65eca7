"""Graphs for compare_tensorflow.py: rare ops, and common ones with rare attributes."""

import os

# oneDNN's kernels round differently, and accept what TensorFlow's own refuse.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
