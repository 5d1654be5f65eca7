#include "runtime/formats/Json.h"
#include "test/runtime/TestFiles.h"
#include "tools/cli/arrays/Elements.h"

#include "absl/strings/escaping.h"

#include <gmock/gmock.h>

namespace hloc::cli {
namespace {

using runtime::Json;

using testing::HasSubstr;

/// numpy.savez_compressed(a=asfortranarray(arange(6).reshape(2, 3), '>i2'))
constexpr char kCompressedNpz[] =
    "504b03042d000000080000002100e11efaa8ffffffffffffffff05001400612e6e707901"
    "0010008c0000000000000051000000000000009bec17ea1b10c9c850c650ad9e925a9c5c"
    "a46ea5a06e9769a4aea3a09e965f54529498179f5f94920a120f292a4d050a17672416a4"
    "02b91a463a0ac69a3a0ab50ae4032e06060666064606160626065600504b01022d032d00"
    "0000080000002100e11efaa8510000008c00000005000000000000000000000080010000"
    "0000612e6e7079504b0506000000000100010033000000880000000000";

template <typename T>
std::string toBytes(std::vector<T> values) {
  return {reinterpret_cast<char *>(values.data()), values.size() * sizeof(T)};
}

std::string makeNpy(const std::string &descriptor, const std::string &shape,
                    const std::string &data) {
  std::string header = "{'descr': " + descriptor +
                       ", 'fortran_order': False, 'shape': " + shape + "}\n";
  return std::string("\x93NUMPY\2\0", 8) +
         toBytes<uint32_t>({static_cast<uint32_t>(header.size())}) + header +
         data;
}

std::string makeSafetensors(const std::string &header,
                            const std::string &data) {
  return toBytes<uint64_t>({header.size()}) + header + data;
}

class ArrayTest : public FolderTest {
protected:
  /// A line for each array in a file of this content, or the error.
  std::string describe(const std::string &content) {
    auto arrays = readArrays(write("file", content));
    if (!arrays.ok())
      return concat("error: ", arrays.status().message());
    std::string text;
    for (const Array &array : *arrays)
      text += concat(array.name, " ", spellType(array), " ",
                     previewElements(array), ";");
    return text;
  }

  std::string convertTo(int32_t type, const std::string &npy) {
    Array array = readArrays(write("x.npy", npy))->front();
    if (!isConvertible(array, type))
      return "not convertible";
    std::ostringstream notes;
    absl::Status status = convert(array, type, notes);
    return status.ok() ? notes.str() + previewElements(array)
                       : std::string(status.message());
  }
};

TEST_F(ArrayTest, ReadsCompressedBigEndianFortranOrder) {
  EXPECT_EQ(describe(absl::HexStringToBytes(kCompressedNpz)),
            "a i16[2,3] 0 1 2 3 4 5;");
}

TEST_F(ArrayTest, SwapsEachPartOfAComplexNumber) {
  EXPECT_EQ(describe(makeNpy("'>c8'", "()",
                             absl::HexStringToBytes("3f800000c0000000"))),
            "file complex<f32>[] 1-2i;");
}

TEST_F(ArrayTest, ReadsBackWhatItWrites) {
  std::string halves = toBytes<uint16_t>({0x3c00, 0xc100, 1});
  std::vector<Array> arrays = {{"result['é']", HLOC_F16, 2, {3}, {halves}},
                               {"b", HLOC_BF16, 2, {1, 3}, {halves}},
                               {"empty", HLOC_I4, 1, {0, 7}, {}}};
  ASSERT_TRUE(writeNpz(getPath("out.npz"), arrays).ok());
  EXPECT_EQ(describe(readWhole(getPath("out.npz"))),
            "result['é'] f16[3] 1 -2.5 5.96046e-08;"
            "b V2[1,3] 0x3c00 0xc100 0x01;empty V1[0,7] ;");
  ASSERT_TRUE(writeNpz(getPath("out.npz"), {}).ok());
  EXPECT_EQ(describe(readWhole(getPath("out.npz"))), "");
}

TEST_F(ArrayTest, ReadsSafetensors) {
  std::string header = R"({"__metadata__": {"a": "b"},
    "w\u00e9": {"dtype": "BF16", "shape": [2], "data_offsets": [1, 5]},
    "on": {"dtype": "BOOL", "shape": [], "data_offsets": [0, 1]}} )";
  std::string data = "\1" + toBytes<uint16_t>({0x3f80, 0xc000});
  EXPECT_EQ(describe(makeSafetensors(header, data)),
            "wé bf16[2] 1 -2;on i1[] true;");
  EXPECT_THAT(describe(makeSafetensors(header, "\1")), HasSubstr("truncated"));
}

TEST_F(ArrayTest, RefusesWhatIsNoTensor) {
  EXPECT_THAT(describe("1,2,3"), HasSubstr("numpy.savez"));
  EXPECT_THAT(describe("version https://git-lfs"), HasSubstr("git lfs pull"));
  EXPECT_THAT(describe(makeNpy("'|O'", "()", "")), HasSubstr("dtype '|O'"));
  EXPECT_THAT(describe(makeNpy("[('a', '<f4')]", "()", "1234")),
              HasSubstr("named fields"));
  for (const char *shape : {"(2,)", "(-1,)", "(4611686018427387905,)"})
    EXPECT_THAT(describe(makeNpy("'<f4'", shape, "1234")),
                HasSubstr("corrupt"));
}

TEST_F(ArrayTest, DamageGivesAnErrorOrChangesNothing) {
  ASSERT_TRUE(writeNpz(getPath("stored.npz"),
                       std::vector<Array>{{"a", HLOC_UI8, 1, {3}, {"xyz"}}})
                  .ok());
  for (const std::string &whole : {absl::HexStringToBytes(kCompressedNpz),
                                   readWhole(getPath("stored.npz"))}) {
    std::string intact = describe(whole);
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_THAT(describe(whole.substr(0, i)), HasSubstr("error: "));
      std::string flipped = whole;
      flipped[i] ^= '\xff';
      EXPECT_THAT(describe(flipped),
                  testing::AnyOf(intact, HasSubstr("error: ")));
    }
  }
}

TEST_F(ArrayTest, ConvertsPythonsDefaultTypesIfTheValuesFit) {
  EXPECT_EQ(convertTo(HLOC_F32, makeNpy("'<f8'", "()", toBytes<double>({0.5}))),
            "note: converted 'x' from f64 to f32\n0.5");
  EXPECT_THAT(
      convertTo(HLOC_F32, makeNpy("'<f8'", "()", toBytes<double>({1e300}))),
      HasSubstr("does not fit"));
  std::string minusOne = makeNpy("'<i8'", "()", toBytes<int64_t>({-1}));
  EXPECT_THAT(convertTo(HLOC_I32, minusOne), testing::EndsWith("\n-1"));
  EXPECT_THAT(convertTo(HLOC_UI32, minusOne), HasSubstr("-1 does not fit"));
  EXPECT_EQ(convertTo(HLOC_I32, makeNpy("'<f4'", "()", "1234")),
            "not convertible");
}

TEST_F(ArrayTest, VoidStandsOnlyForTypesThatNumpyLacks) {
  std::string byte = makeNpy("'|V1'", "(1,)", "\x0d");
  EXPECT_EQ(convertTo(HLOC_I4, byte), "-3");
  EXPECT_EQ(convertTo(HLOC_I8, byte), "not convertible");
  EXPECT_EQ(convertTo(HLOC_BF16, byte), "not convertible");
}

TEST(JsonTest, ReadsEscapesAndRefusesMalformedText) {
  auto json = Json::parse(R"({"a": [1, -2], "b": "\"\n\ud83d\ude00"})");
  ASSERT_TRUE(json);
  EXPECT_EQ((*json)["a"].getIntegers(), (Shape{1, -2}));
  EXPECT_EQ((*json)["b"].text, "\"\n😀");
  for (const char *text : {"", "{", "[1,]", "{1: 2}", "\"\\u12\"", "1 2", "-"})
    EXPECT_FALSE(Json::parse(text)) << text;
  EXPECT_FALSE(Json::parse(std::string(100000, '[')));
}

} // namespace
} // namespace hloc::cli
