// Races in global memory, each beside a twin that is properly ordered.

#include "test/gpusim/Scenario.h"

namespace hloc::gpusim {
namespace {

constexpr char kRace[] = "global-memory race: block (";

/// `body` has `bad` or `good` in place of its $, and runs over zeroed words.
void expectRaceCaught(const std::string &message, Grid grid, std::string body,
                      const std::string &bad, const std::string &good) {
  SCOPED_TRACE(bad);
  expectCaught(message, [&](bool planted) {
    body.replace(body.find('$'), 1, planted ? bad : good);
    launch(loadKernel(wrapKernel(body)), grid, upload(std::vector<int>(64)));
  });
}

TEST(GlobalRace, BetweenBlocks) {
  expectRaceCaught(kRace, {2, 1}, "st.global.b32 [base], $;", "block", "7");
  expectRaceCaught(kRace, {2, 1}, "$.global.add.u32 [base], 1;", "red.cta",
                   "red");
  expectRaceCaught(kRace, {2, 1},
                   "red.global.add.u32 [base], 1; ld$.global.b32 %r1, [base];",
                   "", ".relaxed.gpu");
}

TEST(GlobalRace, WithinABlock) {
  auto readWordOf = [](const char *distance) {
    return concat("xor.b32 %r1, thread, ", distance,
                  "; mad.wide.u32 %d1, %r1, 4, base; ld.b32 %r1, [%d1];");
  };
  const std::string store = "st.b32 [own], 1;";
  expectRaceCaught(kRace, {1, 64}, store + "$" + readWordOf("32"),
                   "bar.warp.sync -1;", "bar.sync 0;");
  expectRaceCaught(") read offset", {1, 64}, readWordOf("1") + "$" + store, "",
                   "bar.warp.sync -1;");
}

TEST(GlobalRace, IsFoundToTheByte) {
  expectRaceCaught(kRace, {1, 2},
                   "setp.eq.u32 %p1, thread, 0; @%p1 st.b64 [base], 1;"
                   "@!%p1 st.b8 [base+$], 2;",
                   "7", "8");
  expectRaceCaught(kRace, {1, 4},
                   "mad.wide.u32 %d1, thread, $, base; st.b8 [%d1], thread;",
                   "0", "1");
}

TEST(GlobalRace, ReadOnlyLoads) {
  const char *message = "writes memory that it reads with ld.global.nc";
  expectRaceCaught(message, {1, 1},
                   "ld.global$.b32 %r1, [own]; st.global.b32 [own], 1;", ".nc",
                   "");
  expectRaceCaught(message, {1, 1},
                   "st.global.b32 [own], 1; bar.sync 0;"
                   "ld.global.nc.b32 %r1, [own+$];",
                   "0", "4");
}

/// Block 0 stores a value and raises a flag, which block 1 waits for.
std::string passMessage(const std::string &raise, const std::string &wait,
                        const std::string &after = "") {
  return "setp.eq.u32 %p1, block, 1; @%p1 bra wait; st.b32 [own+4], 1;" +
         raise + "ret; wait:" + wait +
         "setp.eq.u32 %p1, %r1, 0; @%p1 bra wait;" + after +
         "ld.b32 %r2, [own+4];";
}

TEST(GlobalRace, FlagsNeedAReleaseAndAnAcquire) {
  const std::string release = "st.release.gpu.b32 [base], 1;";
  const std::string acquire = "ld.acquire.gpu.b32 %r1, [base];";
  expectRaceCaught(kRace, {2, 1},
                   passMessage("st.$.gpu.b32 [base], 1;", acquire), "relaxed",
                   "release");
  expectRaceCaught(kRace, {2, 1},
                   passMessage("$; red.add.u32 [base], 1;", acquire),
                   "membar.cta", "membar.gl");
  expectRaceCaught(kRace, {2, 1}, passMessage(release + "$", acquire),
                   "st.b32 [own+4], 2;", "");
  expectRaceCaught(kRace, {2, 1},
                   passMessage(release, "ld.volatile.b32 %r1, [base];", "$"),
                   "", "fence.acq_rel.gpu;");
}

TEST(GlobalRace, OneThreadsFlagNeedsBarriers) {
  const std::string first = "setp.eq.u32 %p2, thread, 0;";
  const std::string release = "@%p2 st.release.gpu.b32 [base], 1;";
  const std::string acquire =
      "mov.b32 %r1, 1; @%p2 ld.acquire.gpu.b32 %r1, [base];";
  expectRaceCaught(kRace, {2, 40},
                   first + passMessage("$" + release, acquire, "bar.sync 0;"),
                   "", "bar.sync 0;");
  expectRaceCaught(kRace, {2, 40},
                   first + passMessage("bar.sync 0;" + release, acquire, "$"),
                   "", "bar.sync 0;");
}

TEST(GlobalRace, WaitingForEver) {
  expectRaceCaught("waits for a store that no running thread makes", {2, 1},
                   passMessage("st.release.gpu.b32 [base], $;",
                               "ld.acquire.gpu.b32 %r1, [base];"),
                   "0", "1");
}

} // namespace
} // namespace hloc::gpusim
