// The pretty form of a convolution's layouts and window.

#include "ir/stablehlo/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"

namespace hloc {

using Delimiter = AsmParser::Delimiter;

/// The letters of the two non-spatial dimensions of input, kernel and output.
static constexpr StringLiteral kLetters[] = {"bf", "io", "bf"};

/// `[b, 0, 1, f]`, giving the position of each role.
static ParseResult parseLayout(AsmParser &parser, StringRef letters,
                               Shape &positions) {
  SMLoc where = parser.getCurrentLocation();
  Shape roles;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&]() -> ParseResult {
        StringRef letter;
        if (succeeded(parser.parseOptionalKeyword(&letter))) {
          roles.push_back(letter.size() == 1 ? letters.find(letter) : -1);
          return success();
        }
        int32_t spatial = 0;
        ParseResult parsed = parser.parseInteger(spatial);
        roles.push_back(spatial < 0 ? -1 : int64_t{spatial} + 2);
        return parsed;
      }))
    return failure();
  for (size_t role = 0; role < std::max<size_t>(roles.size(), 2); ++role) {
    if (llvm::count(roles, role) != 1)
      return parser.emitError(where)
             << "a layout names '" << letters[0] << "', '" << letters[1]
             << "' and the spatial dimensions 0, 1, ... once each";
    positions.push_back(llvm::find(roles, role) - roles.begin());
  }
  return success();
}

/// `input_batch_dimension = 0, input_spatial_dimensions = [1], ...`
static ParseResult parseRawLayouts(AsmParser &parser, Shape (&layouts)[3]) {
  static constexpr StringLiteral kFields[3][3] = {
      {"input_batch_dimension", "input_feature_dimension",
       "input_spatial_dimensions"},
      {"kernel_input_feature_dimension", "kernel_output_feature_dimension",
       "kernel_spatial_dimensions"},
      {"output_batch_dimension", "output_feature_dimension",
       "output_spatial_dimensions"}};
  for (Shape &layout : layouts)
    layout.assign(2, 0);
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    StringRef name;
    SMLoc where = parser.getCurrentLocation();
    if (parser.parseKeyword(&name) || parser.parseEqual())
      return failure();
    for (auto [fields, layout] : llvm::zip(kFields, layouts)) {
      if (name == fields[0] || name == fields[1])
        return parser.parseInteger(layout[name == fields[1]]);
      if (name != fields[2])
        continue;
      FailureOr<Shape> spatial = parseDimList(parser);
      if (succeeded(spatial))
        layout.append(*spatial);
      return failure(failed(spatial));
    }
    return parser.emitError(where) << "unknown field '" << name << "'";
  });
}

ParseResult parseConvLayouts(AsmParser &parser, ConvDimensionsAttr &dims) {
  Shape layouts[3];
  if (succeeded(parser.parseOptionalKeyword("raw"))) {
    if (parseRawLayouts(parser, layouts))
      return failure();
  } else if (parseLayout(parser, kLetters[0], layouts[0]) ||
             parser.parseKeyword("x") ||
             parseLayout(parser, kLetters[1], layouts[1]) ||
             parser.parseArrow() ||
             parseLayout(parser, kLetters[2], layouts[2])) {
    return failure();
  }
  dims = ConvDimensionsAttr::get(parser.getContext(), layouts[0], layouts[1],
                                 layouts[2]);
  return success();
}

static void printLayout(AsmPrinter &printer, StringRef letters,
                        ArrayRef<int64_t> positions) {
  printer << '[';
  llvm::interleaveComma(
      llvm::seq<int64_t>(positions.size()), printer, [&](int64_t position) {
        int64_t role = llvm::find(positions, position) - positions.begin();
        if (role < 2)
          printer << letters[role];
        else
          printer << role - 2;
      });
  printer << ']';
}

void printConvLayouts(AsmPrinter &printer, Operation *,
                      ConvDimensionsAttr dims) {
  printLayout(printer, kLetters[0], dims.getInput());
  printer << 'x';
  printLayout(printer, kLetters[1], dims.getKernel());
  printer << "->";
  printLayout(printer, kLetters[2], dims.getOutput());
}

Attribute ConvDimensionsAttr::parse(AsmParser &parser, Type) {
  ConvDimensionsAttr dims;
  if (parser.parseLess() || parseConvLayouts(parser, dims) ||
      parser.parseGreater())
    return {};
  return dims;
}

void ConvDimensionsAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printConvLayouts(printer, nullptr, *this);
  printer << '>';
}

static ParseResult parsePadding(AsmParser &parser,
                                DenseIntElementsAttr &padding) {
  Shape amounts;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        return failure(parser.parseLSquare() ||
                       parser.parseInteger(amounts.emplace_back()) ||
                       parser.parseComma() ||
                       parser.parseInteger(amounts.emplace_back()) ||
                       parser.parseRSquare());
      }))
    return failure();
  auto type = RankedTensorType::get({int64_t(amounts.size() / 2), 2},
                                    parser.getBuilder().getI64Type());
  padding = DenseIntElementsAttr::get(type, amounts);
  return success();
}

static ParseResult parseReversal(AsmParser &parser,
                                 DenseBoolArrayAttr &reversal) {
  SmallVector<bool> flags;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        // This takes true and false too.
        int64_t flag = 0;
        ParseResult parsed = parser.parseInteger(flag);
        flags.push_back(flag != 0);
        return parsed;
      }))
    return failure();
  reversal = parser.getBuilder().getDenseBoolArrayAttr(flags);
  return success();
}

ParseResult parseConvWindow(OpAsmParser &parser, DenseI64ArrayAttr &strides,
                            DenseIntElementsAttr &padding,
                            DenseI64ArrayAttr &lhsDilation,
                            DenseI64ArrayAttr &rhsDilation,
                            DenseBoolArrayAttr &reversal) {
  return parser.parseCommaSeparatedList(
      Delimiter::Braces, [&]() -> ParseResult {
        StringRef name;
        SMLoc where = parser.getCurrentLocation();
        if (parser.parseKeyword(&name) || parser.parseEqual())
          return failure();
        if (name == "pad")
          return parsePadding(parser, padding);
        if (name == "reverse")
          return parseReversal(parser, reversal);
        auto *field = llvm::StringSwitch<DenseI64ArrayAttr *>(name)
                          .Case("stride", &strides)
                          .Case("lhs_dilate", &lhsDilation)
                          .Case("rhs_dilate", &rhsDilation)
                          .Default(nullptr);
        if (!field)
          return parser.emitError(where) << "unknown field '" << name << "'";
        FailureOr<Shape> values = parseDimList(parser);
        if (succeeded(values))
          *field = parser.getBuilder().getDenseI64ArrayAttr(*values);
        return failure(failed(values));
      });
}

void printConvWindow(OpAsmPrinter &printer, Operation *,
                     DenseI64ArrayAttr strides, DenseIntElementsAttr padding,
                     DenseI64ArrayAttr lhsDilation,
                     DenseI64ArrayAttr rhsDilation,
                     DenseBoolArrayAttr reversal) {
  llvm::ListSeparator comma;
  auto printField = [&](StringRef name, auto values) {
    if (!values)
      return;
    printer << StringRef(comma) << name << " = ";
    printDimList(printer, llvm::to_vector_of<int64_t>(values.asArrayRef()));
  };
  printer << '{';
  printField("stride", strides);
  if (padding) {
    Shape amounts(padding.getValues<int64_t>());
    printer << StringRef(comma) << "pad = [";
    llvm::interleaveComma(
        llvm::seq(amounts.size() / 2), printer, [&](size_t i) {
          printDimList(printer, ArrayRef(amounts).slice(2 * i, 2));
        });
    printer << ']';
  }
  printField("lhs_dilate", lhsDilation);
  printField("rhs_dilate", rhsDilation);
  printField("reverse", reversal);
  printer << '}';
}

} // namespace hloc
