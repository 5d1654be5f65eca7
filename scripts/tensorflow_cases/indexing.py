"""Layout, slices, gathers, scatters and segments."""

from functools import partial

import numpy as np

from .values import Cases, call, each, family, given, gradients, ints, normal, tf, through_xla


@family
def layouts() -> Cases:
    x, image = normal(2, 3, 4), normal(4, 2, 2, 4)
    yield call("SpaceToBatch", image, [[1, 1], [0, 2]], 2)
    yield call("BatchToSpace", image, [[1, 0], [0, 2]], 2)
    yield call("SpaceToBatchND", x, [2], [[1, 0]]), call("BatchToSpaceND", x, [2], [[1, 2]])
    yield each("SpaceToDepth DepthToSpace", image, 2)
    yield call("BroadcastArgs", [2, 1, 3], [4, 1]), call("BroadcastGradientArgs", [2, 1, 1], [4, 1])
    yield call("BroadcastGradientArgs", [1, 3], [1, 3])
    yield call("ConcatOffset", -1, [[2, 3], [2, 1], [2, 4]]), call("Concat", 1, [x, x[:, :0], x])
    yield call("Empty", [2, 3], tf.int32, init=True), call("InvertPermutation", ints([2, 0, 1]))
    yield call("ListDiff", [1, 2, 3, 2, 5], [3, 1], out_idx=tf.int64)
    yield call("UnravelIndex", ints([5, 23]), [2, 3, 4]), call("UnravelIndex", ints(5), [2, 3])
    yield tf.parallel_stack([x, -x])
    yield call("Reverse", x, [True, False, True]), call("ReverseV2", x, [-1, 1])
    yield call("ReverseSequence", x, ints([0, 1, 2, 2]), seq_dim=0, batch_dim=2)
    yield call("Roll", x, ints([7, -9, 1]), [-1, 1, 2]), call("Tile", x, [1, 0, 2])
    yield call("OneHot", given([[0, 3], [255, 1]], np.uint8), 3, given(5), given(-1), axis=1)
    yield call("PadV2", x, [[0, 1], [0, 0], [2, 0]], given(7)), call("SplitV", x, [1, -1, 0], -1, 3)
    yield call("Unpack", x, 3, axis=-2), call("Pack", [x, x], axis=-2)
    yield call("Squeeze", x[:1, :1], axis=[-2]), call("ExpandDims", x, -4)
    yield call("ShapeN", [x, image], out_type=tf.int64), call("Size", x, out_type=tf.int64)
    yield call("Range", 5, -4, -3), call("Range", 0.0, 1.0, 0.3), call("LinSpace", 3.0, 9.0, 1)
    yield call("Slice", x, ints([1, 0, 2]), [1, 2, 2]), call("Slice", x, [1, 1, 0], [-1, -1, 0])
    yield x[..., None, ::-3], x[-1, 5:1:-1, -9:9], x[ints(-1), None, ..., ints(2)], x[:, 2:1]
    yield gradients(lambda v: v[1, ..., None, 3:0:-2], x)
    yield gradients(lambda v: tf.tile(v, [2, 1, 2]), x)
    yield gradients(lambda v: tf.concat([v, v * v], -2), x)
    yield gradients(partial(tf.reduce_prod, axis=[0, 2]), x)
    yield gradients(lambda v: tf.math.top_k(v, 2)[0], x)


@family
def scatters() -> Cases:
    x, rows = normal(4, 3), ints([2, 0])
    for op in ("InplaceAdd", "InplaceSub", "InplaceUpdate"):
        yield call(op, call("DeepCopy", x), rows, normal(2, 3))
    kinds = "TensorScatterMin TensorScatterMax TensorScatterSub ScatterNdNonAliasingAdd"
    yield each(kinds, x, given([[[1, 2], [1, 2]], [[0, 0], [3, 1]]], np.int64), normal(2, 2))
    yield each(kinds, x, ints([[1], [1]]), normal(2, 3))
    yield call(
        "ParallelDynamicStitch", [[[0], [3]], 1, [2]], [normal(2, 1, 2), normal(2), normal(1, 2)]
    )
    yield call("SparseToDense", ints([[0, 1], [2, 0]]), [3, 2], normal(2), given(7))
    yield call("SparseToDense", ints([3, 1]), [4], given(1), given(0), validate_indices=False)
    cube, picks = normal(2, 3, 4), ints([[2, 0], [1, 1]])
    yield [call("GatherV2", cube, picks, axis, batch_dims=1) for axis in (1, -1)]
    yield call("GatherV2", cube, picks, 1, batch_dims=-1), call("GatherV2", cube, ints(1), 2)
    yield call("GatherNd", cube, tf.zeros([2, 0], tf.int32))
    yield gradients(lambda v: tf.gather(v, picks, axis=2), cube)
    yield gradients(lambda v: tf.gather(v, picks, axis=2, batch_dims=1), cube)
    yield gradients(lambda v: tf.gather_nd(v, [[1, 2], [1, 2]]), cube)
    yield gradients(lambda v, u: tf.tensor_scatter_nd_update(v, [[3], [1]], u), x, normal(2, 3))
    ids = [0, 0, 2, 2]
    for data in (x, ints([3, -8, 5, 2])):
        yield each("SegmentMin SegmentProd SegmentMean SegmentMax", data, ids)
        kinds = "SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2"
        yield through_xla(partial(each, kinds, num_segments=4), data, ints(ids))
        yield each("UnsortedSegmentMin UnsortedSegmentProd", data, ints([2, -1, 0, 2]), 4)
    yield call("UnsortedSegmentMax", cube, ints([[0, 1, 1], [3, 0, 1]]), 4)
    chosen = ints([3, 3, 0, 1])
    for kind in ("Sum", "Mean", "SqrtN"):
        yield call(f"SparseSegment{kind}", x, chosen, ids)
        yield call(f"SparseSegment{kind}WithNumSegments", x, chosen, ints(ids), 5)
        yield call(f"SparseSegment{kind}Grad", x[:3], chosen, ints(ids), 5)
    yield gradients(lambda v: tf.math.unsorted_segment_max(v, [2, 0, 0, 2], 3), x)
