"""Writes trained.pb, a GraphDef with random initial weights, and its checkpoint."""

from pathlib import Path

import tensorflow as tf

v1, prefix = tf.compat.v1, Path(__file__).with_name("trained")
with tf.Graph().as_default() as graph, v1.Session() as session:
    w = v1.get_variable("w", [2], initializer=v1.random_normal_initializer(), use_resource=False)
    b = v1.get_variable("b", [2], initializer=v1.zeros_initializer(), use_resource=False)
    x = v1.placeholder(tf.float32, [2], "x")
    tf.add(x * w, b, "y")
    v1.assign_add(w, x, name="train")
    session.run(v1.global_variables_initializer())
    session.run([w.assign([3, 4]), b.assign([10, 20])])
    v1.train.Saver().save(session, str(prefix), write_meta_graph=False, write_state=False)
    definition = graph.as_graph_def()
    definition.ClearField("debug_info")
    prefix.with_suffix(".pb").write_bytes(definition.SerializeToString())
