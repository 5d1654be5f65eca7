// Tensors whose sizes vary, on the CPU.

#include "runtime/model/SizeTable.h"
#include "test/runtime/TestArtifact.h"

#include <numeric>

namespace hloc {
namespace {

using testing::ElementsAre;
using Numbers = std::vector<int32_t>;

constexpr int64_t kBound = 8;
enum Buffer { kA, kB, kSum, kPositive, kSizes, kFound };
void *addressOfA = nullptr;

/// Like a compiled program, it touches each buffer up to its bound.
int64_t addAndFilter(const hloc_services *, hloc_abi_run *,
                     void *const *buffers) {
  auto get = [&](Buffer buffer) {
    return static_cast<int32_t *>(buffers[buffer]);
  };
  int64_t n = static_cast<int64_t *>(buffers[kSizes])[1], count = 0;
  addressOfA = buffers[kA];
  std::fill_n(get(kSum), kBound, -1);
  std::fill_n(get(kPositive), kBound, -1);
  for (int64_t i = 0; i < n; ++i) {
    get(kSum)[i] = get(kA)[i] + get(kB)[i];
    if (get(kSum)[i] > 0)
      get(kPositive)[count++] = get(kSum)[i];
  }
  *static_cast<int64_t *>(buffers[kFound]) = count;
  return 0;
}

/// sum = a + b, of n = 0..8 but not 7, and its positive elements.
class SizesTest : public testing::Test {
protected:
  Model makeModel(int64_t donatedInput = -1) {
    artifact.addInput("a", HLOC_I32, kBound);
    artifact.addInput("b", HLOC_I32, kBound);
    artifact.addOutput("sum", HLOC_I32, kBound, donatedInput);
    artifact.addOutput("positive", HLOC_I32, kBound);
    int64_t n = artifact.addRow(HLOC_SIZE_INPUT_AXIS, 0, 0);
    artifact.addSizes();
    artifact.foundBuffer = artifact.addTemporary(8);
    for (Buffer buffer : {kA, kB, kSum})
      artifact.letVary(buffer, n, "n");
    artifact.letVary(kPositive, artifact.addRow(HLOC_SIZE_FOUND, 0, n), "?");
    artifact.dimensions = {{"n", n, 0, kBound}};
    artifact.requirements = {
        {"n must not be 7",
         artifact.addRow(HLOC_SIZE_ADD, n,
                         artifact.addRow(HLOC_SIZE_CONSTANT, -7))}};
    return orDie(Model::fromArtifact(artifact.finish()));
  }

  static Status run(Session &session, const Numbers &a, const Numbers &b,
                    Numbers &sum, Numbers &positive) {
    return session.run(
        {shaped(input(a), {std::ssize(a)}), shaped(input(b), {std::ssize(b)})},
        {output(sum), output(positive)});
  }

  TestArtifact artifact{HLOC_TARGET_CPU, addAndFilter};
};

TEST_F(SizesTest, TheModelDescribesWhatVaries) {
  Model model = makeModel();
  ASSERT_EQ(model.dimensions().size(), 1);
  EXPECT_STREQ(model.dimensions()[0].name, "n");
  EXPECT_EQ(model.dimensions()[0].max, kBound);
  EXPECT_STREQ(model.inputs()[1].dim_texts[0], "n");
  EXPECT_EQ(model.inputs()[1].size, 4 * kBound);
  EXPECT_FALSE(model.outputs()[0].is_sized_by_data);
  EXPECT_TRUE(model.outputs()[1].is_sized_by_data);
  EXPECT_EQ(orDie(model.outputShapes({shaped({}, {3}), shaped({}, {3})})),
            (OutputShapes{{3}, {3}}));
}

TEST_F(SizesTest, WritesNothingPastTheCallersBuffers) {
  Model model = makeModel();
  for (unsigned redzones : {0, 1}) {
    SessionOptions options;
    options.redzones = redzones;
    Session session = orDie(Session::create(model, options));
    for (int64_t n : {3, 8, 0, 1, 3}) {
      Numbers a(n), b(n, -1), sum(kBound + 1, 99), positive(n), wanted = sum;
      std::iota(a.begin(), a.end(), 0);
      std::iota(wanted.begin(), wanted.begin() + n, -1);
      ASSERT_THAT(session.run({shaped(input(a), {n}), shaped(input(b), {n})},
                              {output(sum.data(), n), output(positive)}),
                  IsOk());
      EXPECT_EQ(sum, wanted);
      EXPECT_EQ(orDie(session.outputShapes(model)),
                (OutputShapes{{n}, {std::max<int64_t>(n - 2, 0)}}));
    }
  }
}

TEST_F(SizesTest, UsesABufferOfTheBoundInPlace) {
  Session session = orDie(Session::create(makeModel()));
  Numbers a(kBound, 1), b = {10, 20}, sum(2), positive(2);
  for (size_t room : {kBound, kBound - 1}) {
    ASSERT_THAT(
        session.run({shaped(input(a.data(), room), {2}), shaped(input(b), {2})},
                    {output(sum), output(positive)}),
        IsOk());
    EXPECT_THAT(sum, ElementsAre(11, 21));
    EXPECT_EQ(addressOfA == a.data(), room == kBound);
  }
}

TEST_F(SizesTest, AnOutputMayBeTheInputDonatedToIt) {
  Session session = orDie(Session::create(makeModel(/*donatedInput=*/0)));
  Numbers a = {1, 2}, positive(2);
  ASSERT_THAT(run(session, a, {10, 20}, a, positive), IsOk());
  EXPECT_THAT(a, ElementsAre(11, 22));
}

TEST_F(SizesTest, RefusesWrongSizesAndGoesOn) {
  Model model = makeModel();
  Session session = orDie(Session::create(model));
  Numbers sum(9), positive(9), one = {1};
  auto isRefused = [](const char *words) {
    return Fails(HLOC_ERROR_INVALID_ARGUMENT, words);
  };
  EXPECT_THAT(session.outputShapes(model).error(), isRefused("last run"));
  ASSERT_THAT(run(session, {1}, {2}, sum, positive), IsOk());
  EXPECT_THAT(
      run(session, Numbers(9), Numbers(9), sum, positive),
      isRefused("n = 9 (from axis 0 of input 'a') is outside the range 0..8"));
  EXPECT_THAT(session.outputShapes(model).error(), isRefused("last run"));
  EXPECT_THAT(run(session, Numbers(2), Numbers(3), sum, positive),
              isRefused("axis 0 of input 'b' has size 3, but must be n, where "
                        "n = 2 (from axis 0 of input 'a')"));
  EXPECT_THAT(run(session, Numbers(7), Numbers(7), sum, positive),
              isRefused("n must not be 7, where n = 7"));
  EXPECT_THAT(
      run(session, Numbers(2), Numbers(2), sum, one),
      isRefused(
          "output 'positive' is i32[2], but its buffer has 4 bytes, not 8"));
  auto runWith = [&](hloc_buffer both) {
    return session.run({both, both}, {output(sum), output(positive)});
  };
  EXPECT_THAT(runWith(input(one)), isRefused("must give a shape, of rank 1"));
  EXPECT_THAT(runWith(shaped(input(one), {1, 1})), isRefused("of rank 1"));
  EXPECT_THAT(runWith(shaped(input(one), {2})), isRefused("4 bytes, not 8"));
  EXPECT_THAT(runWith(shaped(input(one), {INT64_MIN})), isRefused("outside"));
  ASSERT_THAT(run(session, {5, -9}, {1, 1}, sum, positive), IsOk());
  EXPECT_EQ(positive[0], 6);
  EXPECT_EQ(orDie(session.outputShapes(model)), (OutputShapes{{2}, {1}}));
}

TEST(SizeTableTest, IsDefinedOnAnyNumbers) {
  auto evaluate = [](hloc_abi_size_op op, int64_t a, int64_t b) {
    const int64_t table[] = {
        HLOC_SIZE_CONSTANT, a, 0, HLOC_SIZE_CONSTANT, b, 0, op, 0, 1};
    int64_t values[3] = {};
    runtime::evaluateSizes(table, {}, values);
    return values[2];
  };
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, -7, 2), -4);
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, 7, -2), -4);
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, -7, -2), 3);
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, -8, 2), -4);
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, 7, 0), 0);
  EXPECT_EQ(evaluate(HLOC_SIZE_FLOOR_DIVIDE, INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(evaluate(HLOC_SIZE_ADD, INT64_MAX, 1), INT64_MIN);
  EXPECT_EQ(evaluate(HLOC_SIZE_MULTIPLY, INT64_MAX, 2), -2);
  EXPECT_EQ(evaluate(HLOC_SIZE_MIN, 3, -4), -4);
  EXPECT_EQ(evaluate(HLOC_SIZE_MAX, 3, -4), 3);
}

} // namespace
} // namespace hloc
