#include "ir/hloc/Panels.h"
#include "ir/base/ElementTypes.h"

#include <cstring>

namespace hloc {

/// Several panels are filled at once, so that each page of a row-major source
/// is visited few times.
constexpr int64_t kPieceBytes = 4 << 20;

int64_t countSteps(ArrayRef<int64_t> steps) {
  return steps.empty() ? 1 : steps[0] * countSteps(steps.drop_front(2));
}

int64_t countWords(int64_t depth, int64_t line, Type element) {
  return line == 0
             ? depth
             : depth / line *
                   llvm::divideCeilSigned(line, 32 / getBitWidth(element));
}

/// Of step `number`, in elements.
static int64_t locate(ArrayRef<int64_t> steps, int64_t number) {
  int64_t offset = 0;
  for (; !steps.empty(); steps = steps.drop_back(2)) {
    int64_t size = steps.end()[-2];
    offset += number % size * steps.back();
    number /= size;
  }
  return offset;
}

LogicalResult PanelsAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ElementsAttr source, int64_t offset,
                                 ArrayRef<int64_t> batch,
                                 ArrayRef<int64_t> depth,
                                 ArrayRef<int64_t> columns, int64_t line,
                                 ShapedType type) {
  int64_t least = offset, most = offset;
  for (ArrayRef<int64_t> steps : {batch, depth, columns}) {
    for (; steps.size() > 1 && steps[0] > 0; steps = steps.drop_front(2))
      (steps[1] < 0 ? least : most) += (steps[0] - 1) * steps[1];
    if (!steps.empty())
      return emitError() << "panels need pairs of a size and a stride";
  }
  if (least < 0 || most >= source.getNumElements())
    return emitError() << "panels reach outside of their source";
  int64_t width =
      type.hasStaticShape() && type.getRank() == 4 ? type.getDimSize(3) : 0;
  Type element = source.getElementType();
  if (line < 0 || (line > 0 && (countSteps(depth) % line != 0 ||
                                getElementBytes(element) > 2 ||
                                32 % getBitWidth(element) != 0)))
    return emitError() << "words need whole lines of narrow elements";
  if (width == 0 ||
      type.getElementType() !=
          (line ? IntegerType::get(type.getContext(), 32) : element) ||
      Shape(type.getShape()) !=
          Shape{countSteps(batch),
                llvm::divideCeilSigned(countSteps(columns), width),
                countWords(countSteps(depth), line, element), width})
    return emitError() << "these panels cannot have the type " << type;
  return success();
}

template <typename Element>
static void writeElements(PanelsAttr panels, const char *source,
                          llvm::raw_ostream &stream) {
  ArrayRef<int64_t> shape = panels.getType().getShape();
  int64_t k = shape[2], width = shape[3], n = countSteps(panels.getColumns());
  int64_t rowBytes = width * int64_t(sizeof(Element));
  int64_t rowsAtOnce = std::clamp<int64_t>(kPieceBytes / rowBytes, 1, k);
  int64_t panelsAtOnce = std::max<int64_t>(kPieceBytes / (k * rowBytes), 1);
  std::vector<Element> piece;
  for (int64_t matrix = 0; matrix < shape[0]; ++matrix)
    for (int64_t panel = 0; panel < shape[1]; panel += panelsAtOnce) {
      int64_t count = std::min(panelsAtOnce, shape[1] - panel);
      Shape columns;
      for (int64_t j = panel * width; j < std::min((panel + count) * width, n);
           ++j)
        columns.push_back(panels.getOffset() +
                          locate(panels.getBatch(), matrix) +
                          locate(panels.getColumns(), j));
      for (int64_t top = 0; top < k; top += rowsAtOnce) {
        int64_t rows = std::min(rowsAtOnce, k - top);
        piece.assign(count * rows * width, {});
        for (int64_t row = 0; row < rows; ++row) {
          int64_t start = locate(panels.getDepth(), top + row);
          Element *to = &piece[row * width];
          for (ArrayRef<int64_t> rest = columns; !rest.empty();) {
            ArrayRef<int64_t> ofPanel = rest.take_front(width);
            for (auto [j, column] : llvm::enumerate(ofPanel))
              std::memcpy(to + j, source + (start + column) * sizeof(Element),
                          sizeof(Element));
            rest = rest.drop_front(ofPanel.size());
            to += rest.empty() ? 0 : rows * width;
          }
        }
        stream.write(reinterpret_cast<const char *>(piece.data()),
                     piece.size() * sizeof(Element));
      }
    }
}

template <typename Element>
static void writeWords(PanelsAttr panels, const char *source,
                       llvm::raw_ostream &stream) {
  ArrayRef<int64_t> shape = panels.getType().getShape();
  Type element = panels.getSource().getElementType();
  int64_t width = shape[3], n = countSteps(panels.getColumns());
  int64_t bits = getBitWidth(element), line = panels.getLine();
  int64_t inLine = countWords(line, line, element);
  uint32_t mask = (1 << bits) - 1,
           flip = isUnsigned(element) ? 1 << (bits - 1) : 0;
  std::vector<uint32_t> words;
  for (int64_t matrix = 0; matrix < shape[0]; ++matrix)
    for (int64_t left = 0; left < n; left += width) {
      Shape columns;
      for (int64_t j = left; j < std::min(left + width, n); ++j)
        columns.push_back(panels.getOffset() +
                          locate(panels.getBatch(), matrix) +
                          locate(panels.getColumns(), j));
      for (int64_t row = 0; row < shape[2]; ++row) {
        words.assign(width, 0);
        for (int64_t at = row % inLine * (32 / bits), shift = 0;
             at < line && shift < 32; ++at, shift += bits) {
          int64_t start = locate(panels.getDepth(), row / inLine * line + at);
          for (auto [word, column] : llvm::zip(words, columns)) {
            Element field;
            std::memcpy(&field, source + (start + column) * sizeof(Element),
                        sizeof(Element));
            word |= ((field ^ flip) & mask) << shift;
          }
        }
        stream.write(reinterpret_cast<const char *>(words.data()), 4 * width);
      }
    }
}

void writePanels(PanelsAttr panels, ArrayRef<char> source,
                 llvm::raw_ostream &stream) {
  constexpr std::array kWriters = {
      writeElements<uint8_t>, writeElements<uint16_t>, writeElements<uint32_t>,
      writeElements<uint64_t>, writeElements<std::array<uint64_t, 2>>};
  constexpr std::array kWordWriters = {writeWords<uint8_t>,
                                       writeWords<uint16_t>};
  size_t size =
      llvm::Log2_64(getElementBytes(panels.getSource().getElementType()));
  (panels.getLine() ? kWordWriters[size]
                    : kWriters[size])(panels, source.data(), stream);
}

} // namespace hloc
