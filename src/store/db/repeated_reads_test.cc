#include "store/db/repeated_reads.h"

#include <array>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cronwright::store {
namespace {

using ::testing::ElementsAre;

class RepeatedReadsTest : public ::testing::Test {
 protected:
  void SetUp() override {
    Change("CREATE TABLE t (k TEXT, v TEXT); INSERT INTO t VALUES ('a', '1'), ('a', '2')");
  }

  void Change(const std::string& script) { ASSERT_TRUE(connection_->ExecuteScript(script).ok()); }

  void Restart() {
    reads_.End();
    ASSERT_TRUE(reads_.Fetch(*connection_).ok());
    reads_.Begin();
  }

  std::vector<std::string> ValuesOf(const std::string& key) {
    std::vector<std::string> values;
    const auto keep = [&](const io::SqlRow& row) {
      values.emplace_back(std::get<std::string_view>(row.cells[0]));
      return OkStatus();
    };
    const std::array<io::SqlValue, 1> arguments = {std::string_view(key)};
    EXPECT_TRUE(reads_.Read(*connection_, "SELECT v FROM t WHERE k = $1", arguments, keep).ok());
    return values;
  }

  std::unique_ptr<io::SqlConnection> connection_ = io::OpenSqlite(":memory:", {}).value();
  RepeatedReads reads_;
};

TEST_F(RepeatedReadsTest, AnswersAreFromTheStartOfEachTime) {
  Restart();
  EXPECT_THAT(ValuesOf("a"), ElementsAre("1", "2"));
  EXPECT_THAT(ValuesOf("b"), ElementsAre());
  Change("UPDATE t SET k = 'b' WHERE v = '2'");
  Restart();
  Change("DELETE FROM t");
  EXPECT_THAT(ValuesOf("a"), ElementsAre("1"));
  EXPECT_THAT(ValuesOf("b"), ElementsAre("2"));
}

TEST_F(RepeatedReadsTest, AReadThatWasNotWantedIsNotMadeAgain) {
  Restart();
  EXPECT_THAT(ValuesOf("a"), ElementsAre("1", "2"));
  Restart();
  Restart();
  Change("DELETE FROM t");
  EXPECT_THAT(ValuesOf("a"), ElementsAre());
}

TEST_F(RepeatedReadsTest, AReadThatHasBegunToFailFailsOnlyOneTime) {
  Restart();
  EXPECT_THAT(ValuesOf("a"), ElementsAre("1", "2"));
  reads_.End();
  Change("DROP TABLE t");
  EXPECT_FALSE(reads_.Fetch(*connection_).ok());
  EXPECT_TRUE(reads_.Fetch(*connection_).ok());
}

}  // namespace
}  // namespace cronwright::store
