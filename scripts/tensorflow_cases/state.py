"""Variables, optimizers, lists, arrays, branches and random numbers."""

import inspect
from functools import partial
from itertools import product
from typing import Any

from .values import Cases, call, family, given, gradients, ints, normal, raw, rng, tf, v1


def variable(*shape: int, is_resource: bool = False, start: float = 0.5) -> Any:
    """Its reference or its handle."""
    made = v1.Variable(rng.uniform(start, start + 0.4, shape).astype("f"), use_resource=is_resource)
    return made.handle if is_resource else made.op.outputs[0]


def read_after(op: Any, *variables: Any) -> list[Any]:
    with tf.control_dependencies([op]):
        return [
            call("ReadVariableOp", v, tf.float32) if v.dtype == tf.resource else call("Neg", v)
            for v in variables
        ]


@family
def updates() -> Cases:
    rows, twice, updates = ints([2, 0]), ints([2, 2]), normal(2, 2)
    for prefix in ("", "Resource"):
        fresh = partial(variable, 3, 2, is_resource=bool(prefix))
        for kind in ("Update", "Add", "Sub", "Min", "Max", "Mul", "Div"):
            chosen = rows if kind == "Update" else twice
            v = fresh()
            yield read_after(call(f"{prefix}Scatter{kind}", v, chosen, updates), v)
            if kind not in ("Mul", "Div"):
                v = fresh()
                yield read_after(call(f"{prefix}ScatterNd{kind}", v, chosen[:, None], updates), v)
        v = fresh()
        yield read_after(call(f"{prefix}ScatterAdd", v, twice, given(3)), v)
        v = fresh()
        where = ([0, 1], [0, 2], [-2, 1])
        masks = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}
        yield read_after(call(f"{prefix}StridedSliceAssign", v, *where, normal(2), **masks), v)
    v = variable(2, 2)
    yield read_after(call("AssignSub", call("RefIdentity", v), updates), v)
    yield call("IsVariableInitialized", v)
    for is_resource in (False, True):
        counter = v1.Variable(3, use_resource=is_resource)
        with tf.control_dependencies([counter.count_up_to(9)]):
            yield counter.count_up_to(9)
    v = variable(2, 3, 2, is_resource=True)
    yield (
        call("VariableShape", v, tf.int64),
        call("ResourceGatherNd", v, ints([[1, 2]]), tf.float32),
    )
    yield call("ResourceGather", v, ints([[2], [0]]), tf.float32, batch_dims=1)
    yield call("ResourceGather", v, ints(1), tf.float32)


@family
def steps() -> Cases:
    states = {
        **dict.fromkeys(("Momentum", "KerasMomentum", "Adagrad", "AdagradV2"), 2),
        **dict.fromkeys(
            ("Adadelta", "RMSProp", "Ftrl", "FtrlV2", "Adam", "AdaMax", "AdagradDA"), 3
        ),
        **{"ProximalGradientDescent": 1, "ProximalAdagrad": 2, "AddSign": 2, "PowerSign": 2},
        "CenteredRMSProp": 4,
    }
    rare = {"use_nesterov": True, "update_slots": False, "multiply_linear_by_lr": True}
    scalars = [given(rng.uniform(0.1, 0.3)) for _ in range(6)]
    whole, part, rows = normal(3), normal(2), ints([2, 0])
    for name, prefix, form in product(states, ("", "Resource"), ("", "Sparse")):
        op = getattr(raw, f"{prefix}{form}Apply{name}", None)
        parameters = inspect.signature(op).parameters if op else {}
        attributes = {key: value for key, value in rare.items() if key in parameters}
        # The other tests have the resource kinds with their defaults.
        if op is None or (prefix and not attributes and name != "AdagradDA"):
            continue
        names = [key for key, each in parameters.items() if each.default is each.empty]
        count, gradient = states[name], part if form else whole
        variables = [variable(3, is_resource=bool(prefix), start=i + 0.2) for i in range(count)]
        special = {"indices": rows, "lr_power": -0.7, "grad": gradient, "delta": gradient}
        special["global_step"] = tf.constant(2, tf.int64)
        arguments = dict(zip(names, variables + scalars + scalars))
        arguments |= {key: value for key, value in special.items() if key in names}
        yield tf.stack(read_after(op(**arguments, **(attributes if prefix else {})), *variables))


@family
def containers() -> Cases:
    x, real = normal(4, 2), tf.float32

    def stack(items: Any) -> Any:
        return call("TensorListStack", items, -1, real)

    items = call("TensorListFromTensor", x, [2])
    yield call("TensorListGather", items, ints([3, 0, 3]), [2], real)
    yield stack(call("TensorListResize", items, 2)), stack(call("TensorListResize", items, 5))
    yield stack(call("TensorListScatter", x, [3, 0, 1, 5], [2]))
    yield stack(call("TensorListScatterV2", x, ints([3, 0, 1, 5]), [2], 7))
    yield stack(call("TensorListScatterV2", x, [3, 0, 1, 5], [2], -1))
    yield stack(call("TensorListScatterIntoExistingList", items, -x[:2], ints([3, 0])))
    yield stack(call("TensorListScatterIntoExistingList", items, -x[:2], [4, 0]))
    halves = call("TensorListSplit", x, [-1, 2], tf.constant([2, 2], tf.int64))
    yield stack(halves), call("TensorListConcat", halves, real)
    yield call("TensorListConcatV2", halves, [-1, 2], tf.zeros(0, tf.int64), real)
    yield stack(call("TensorListSetItem", items, 5, x[0], resize_if_index_out_of_bounds=True))
    yield gradients(lambda v: tf.TensorArray(real, 4).unstack(v).gather([2, 0]), x)
    yield gradients(lambda v: tf.TensorArray(real, 2).split(v, [2, 2]).concat(), x)
    handle, flow = call("TensorArrayV3", 2, real, dynamic_size=True, clear_after_read=False)
    flow = call("TensorArraySplitV3", handle, x, tf.constant([2, 2], tf.int64), flow)
    flow = call("TensorArrayWriteV3", handle, 2, -x[:2], flow)
    results = [
        call("TensorArraySizeV3", handle, flow),
        *call("TensorArrayConcatV3", handle, flow, real),
    ]
    with tf.control_dependencies(results):
        closed = call("TensorArrayCloseV3", handle)
    with tf.control_dependencies([closed]):
        yield [tf.identity(result) for result in results]
    for index in (1, 7, -1):
        branches = [partial(op, x) for op in (tf.sin, tf.exp, tf.square)]
        yield tf.switch_case(ints(index), branches)
    yield gradients(lambda v: tf.switch_case(ints(1), [lambda: v * v, lambda: tf.exp(v) * v]), x)
    counter = variable(2, is_resource=True)
    read = partial(call, "ReadVariableOp", counter, real)
    yield tf.switch_case(ints(0), [read, lambda: x[0]])
    # Its loops call functions by name, and take several results from them.
    yield tf.nn.ctc_loss([[1]], normal(3, 1, 2), [1], [3], blank_index=0)
    v = variable(2)
    unchanged, taken = call("RefSwitch", v, given(True, bool))
    yield call("Neg", call("RefMerge", [unchanged, call("AssignAdd", taken, x[0])])[0])


@family
def draws() -> Cases:
    for seed in (ints([3, -4]), given([2**40, 5], "int64")):
        for dtype in (tf.float32, tf.float64):
            yield call("StatelessRandomUniform", [5], seed, dtype)
            yield call("StatelessRandomNormal", [5], seed, dtype)
        for dtype in (tf.int32, tf.int64):
            yield call(
                "StatelessRandomUniformInt", [5], seed, *tf.unstack(tf.cast([-3, 90], dtype))
            )
            yield call("StatelessRandomUniformFullInt", [5], seed, dtype)
    key, counter, algorithm = call("StatelessRandomGetKeyCounterAlg", ints([1, 2]))
    yield key, counter, algorithm, call("StatelessRandomGetAlg")
    for dtype in (tf.float16, tf.float32):
        yield call("StatelessRandomUniformV2", [2, 3], key, counter, algorithm, dtype)
    for dtype in (tf.uint32, tf.uint64):
        yield call("StatelessRandomUniformFullIntV2", [5], key, counter, algorithm, dtype)
    yield call("StatelessTruncatedNormal", [40], ints([1, 2]))
    yield call("StatelessTruncatedNormalV2", [9], key, counter, algorithm, tf.float64)
    yield call("TruncatedNormal", [9], tf.float32, seed=1, seed2=2)
    state = v1.Variable([-5, 1, 7], dtype=tf.int64, use_resource=True)
    generator = tf.random.Generator(state=state, alg="philox")
    with tf.control_dependencies([generator.normal([3])]):
        yield generator.uniform([3])
