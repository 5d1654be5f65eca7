#include "tools/gpusim/ptx/MatrixOperands.h"

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Lanes.h"

namespace hloc::gpusim {
namespace {

/// In the order of MatrixElement.
constexpr std::string_view kElementNames[] = {"s8",   "u8",  "f16", "bf16",
                                              "tf32", "f32", "s32", "f64"};

bool isElementName(std::string_view name) {
  return std::ranges::count(kElementNames, name) != 0;
}

void requireWholeWarp(Warp &warp, const Instruction &instruction, Mask lanes) {
  if (lanes != ~Mask{0})
    warp.fail(instruction, std::countr_zero(lanes),
              CUDA_ERROR_ILLEGAL_INSTRUCTION,
              concat("it needs all 32 lanes, but ", Hex{~lanes},
                     " have exited or do not exist"));
}

} // namespace

MatrixShape takeMatrixShape(Decoder &decoder) {
  std::string_view text = decoder.takeFirst(
      [](std::string_view modifier) { return modifier.starts_with('m'); });
  MatrixShape shape;
  const char *next = text.begin();
  for (unsigned *side : {&shape.m, &shape.n, &shape.k})
    if (next != text.end())
      next = std::from_chars(next + 1, text.end(), *side).ptr;
  return shape;
}

std::optional<MatrixElement> takeMatrixElement(Decoder &decoder) {
  std::string_view name = decoder.takeFirst(isElementName);
  if (name.empty())
    return std::nullopt;
  return static_cast<MatrixElement>(std::ranges::find(kElementNames, name) -
                                    kElementNames);
}

bool takeIsRowMajor(Decoder &decoder) {
  return decoder.takeFirst([](std::string_view modifier) {
    return modifier == "row" || modifier == "col";
  }) == "row";
}

uint32_t addFragment(Decoder &decoder, size_t operand, MatrixShape shape,
                     MatrixRole role, std::optional<MatrixElement> element) {
  Fragment fragment{element.value_or(MatrixElement::F32)};
  unsigned bytes = fragment.getElementBytes();
  unsigned perRegister = std::max(4 / bytes, 1U);
  bool accumulates = role == MatrixRole::Accumulator;
  fragment.lines = role == MatrixRole::Right ? shape.n : shape.m;
  fragment.length = accumulates ? shape.n : shape.k;
  fragment.run = accumulates ? 2 : perRegister;

  const std::vector<Term> &terms = decoder.getOperand(operand).terms;
  unsigned needed = fragment.lines * fragment.length / kWarpSize;
  unsigned given = terms.size() * perRegister;
  if (!element || std::max(fragment.lines, fragment.length) > kMaxMatrixSide ||
      needed == 0 || fragment.lines % 8 ||
      fragment.length % (4 * fragment.run) || given % needed) {
    decoder.refuse("this shape, type or number of registers is not simulated");
    given = 0;
  }
  for (unsigned i = 0; i < given; ++i) {
    unsigned tile = i % needed / fragment.run, tilesDown = fragment.lines / 8;
    fragment.slots.push_back(
        {decoder.resolveSource(
             terms[i / perRegister],
             {element == MatrixElement::S32 ? Type::Signed : Type::Float,
              static_cast<uint8_t>(8 * bytes * perRegister)}),
         i % perRegister * 8 * bytes, tile % tilesDown * 8,
         tile / tilesDown * 4 * fragment.run + i % fragment.run});
  }
  std::vector<Fragment> &fragments = decoder.getKernel().fragments;
  fragments.push_back(std::move(fragment));
  return fragments.size() - 1;
}

void emitWaitForWholeWarp(Decoder &decoder) {
  decoder.ignore({"sync", "aligned"});
  Row everyLane = decoder.getConstant(~Mask{0});
  Instruction &wait = decoder.emit(requireWholeWarp, {});
  wait.flow = Flow::Converge;
  wait.target = everyLane;
}

} // namespace hloc::gpusim
