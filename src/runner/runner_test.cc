#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runner/masker.h"
#include "runner/run_log.h"

namespace cronwright::runner {
namespace {

TEST(MaskerTest, HidesEachFormOfASecret) {
  const Masker masker({"pa\"ss word\nsecond line"});
  for (const char* form : {"pa\"ss word\nsecond line", R"(pa\"ss word\nsecond line)", "second line",
                           "pa%22ss%20word%0Asecond%20line", "pa%22ss+word%0Asecond+line"}) {
    EXPECT_EQ(masker.Mask(fmt::format("<{}>", form)), "<***>") << form;
  }
}

TEST(MaskerTest, LeavesNoPartOfSecretsThatOverlap) {
  EXPECT_EQ(Masker({"abcdef", "defghi", "x"}).Mask("x abcdefghi abcdef"), "x *** ***");
}

TEST(RunLogTest, KeepsTheBeginningAndTheEndOfALongLog) {
  RunLog log;
  for (int i = 0; i < 100'000; ++i) log.Add({.text = fmt::format("line {}", i)});
  std::string stored = log.Take(/*at_end=*/false);
  stored += log.Take(/*at_end=*/true);
  EXPECT_LT(stored.size(), RunLog::kHeadBytes + RunLog::kTailBytes + 100);
  const std::vector<LogEntry> entries = DecodeLog(stored).value();
  EXPECT_EQ(entries.front().text, "line 0");
  EXPECT_EQ(entries.back().text, "line 99999");
  EXPECT_THAT(stored,
              testing::HasSubstr(fmt::format("{} lines left out", 100'001 - entries.size())));
}

}  // namespace
}  // namespace cronwright::runner
