// Products that are cut into tiles, and attention.

#ifndef HLOC_IR_HLOC_PRODUCT_OPS_TD
#define HLOC_IR_HLOC_PRODUCT_OPS_TD

include "ir/hloc/HlocBase.td"
include "ir/stablehlo/StablehloOpClasses.td"
include "mlir/IR/BuiltinAttributes.td"

def TiledMatmulOp : Op<HlocDialect, "tiled_matmul", [Pure, Inferred]> {
  let summary = "A batched matrix product that blocks of threads share";
  let description = [{
    Each side is [batch, k, free], or [batch, free, k] if its depth is last. `tile`
    is (rows, columns, splits): a block sums one of `splits` even pieces of k, for
    so many results. The result is [splits * batch, m, n], and has the operands'
    type unless `tensor_cores` widen them.
  }];
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, DenseI64ArrayAttr:$tile,
                       UnitAttr:$lhs_depth_last, UnitAttr:$rhs_depth_last,
                       UnitAttr:$tensor_cores);
  let results = (outs Tensor:$result);
  let assemblyFormat = Typed<"operands `tile` $tile">.format;
  let extraClassDeclaration = [{
    int64_t getDepth() { return shapeOf(getLhs())[1 + getLhsDepthLast()]; }
  }];
}

def AttentionOp : Op<HlocDialect, "attention",
    [Pure, Inferred, AttrSizedOperandSegments,
     AllElementTypesMatch<["queries", "keys", "values"]>]> {
  let summary = "softmax(score(q k')) v, whose scores are never stored";
  let description = [{
        queries  [batch, heads, group, query, depth]
        keys     [batch, heads, key, depth]
        values   [batch, heads, key, feature]
        extras   [batch, heads, group, query, key]
        result   [batch, query, heads, group, feature]

    `score` takes a product of a query and a key, in f32 or f64, and an element of
    each extra, such as a mask or a bias. Where a key's position is past the
    query's, `hidden` takes the score's place.

    `tile` is (warps, rows of a warp, keys in a step, splits). With several splits,
    each takes an even piece of the keys and the results get a leading dimension.
    They are then the values summed with the weights exp(score - largest), and,
    with no features, the sum of those weights and the largest score.

    `finite` is [batch, heads], and tells where no value is NaN or infinite. Only
    there can a key of weight 0 go unread.
  }];
  let arguments = (ins FloatTensor:$queries, FloatTensor:$keys,
                       FloatTensor:$values, Variadic<Tensor>:$extras,
                       Optional<BoolTensor>:$finite,
                       OptionalAttr<Builtin_FloatAttr>:$hidden,
                       OptionalAttr<DenseI64ArrayAttr>:$tile,
                       UnitAttr:$tensor_cores);
  let results = (outs Variadic<FloatTensor>);
  let regions = (region SizedRegion<1>:$score);
  let assemblyFormat = Typed<[{
    $queries `,` $keys `,` $values (`with` $extras^)? (`finite` $finite^)?
  }]>.format # " $score";
  let extraClassDeclaration = [{
    /// Of the products, the scores and the softmax.
    Type getSumType() { return elementOf(getScore().getArgument(0)); }
  }];
}

#endif // HLOC_IR_HLOC_PRODUCT_OPS_TD
