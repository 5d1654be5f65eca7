"""Ops that only old graphs hold, or that TensorFlow itself adds to a graph."""

from .values import Cases, call, family, given, normal, positive, tf, v1


@family
def retired() -> Cases:
    # A graph takes the oldest version of those imported into it.
    tf.import_graph_def(v1.GraphDef(versions={"producer": 5}))
    x, moments = normal(1, 3, 2, 2), [positive(2) for _ in range(4)]
    for scales in (False, True):
        yield call("BatchNormWithGlobalNormalization", x, *moments, 0.01, scales)
    volume, block, steps = normal(1, 3, 2, 3, 2), normal(2, 1, 2, 2, 1), [1, 2, 1, 1, 1]
    y = call("Conv3D", volume, block, steps, "SAME")
    yield [
        call(f"Conv3DBackprop{of}", volume, block, y, steps, "SAME") for of in ("Input", "Filter")
    ]
    graph = v1.get_default_graph()
    value = {"dtype": v1.AttrValue(type=1), "value": v1.AttrValue(tensor=tf.make_tensor_proto(2.0))}
    yield graph.create_op("HostConst", [], [tf.float32], attrs=value).outputs[0] * given(3)
    yield call("Print", x, [], first_n=0)
    stack = call("StackV2", -1, tf.float32)
    with tf.control_dependencies([call("StackPushV2", stack, x)]):
        popped = call("StackPopV2", stack, tf.float32)
    with tf.control_dependencies([popped]), tf.control_dependencies([call("StackCloseV2", stack)]):
        yield -popped
    v1.disable_control_flow_v2()
    total = v1.Variable([1.0, 2.0], use_resource=False).op.outputs[0]
    yield -tf.while_loop(
        lambda i, _: i < 3, lambda i, v: (i + 1, call("AssignAdd", v, moments[0])), (0, total)
    )[1]
    v1.enable_control_flow_v2()
