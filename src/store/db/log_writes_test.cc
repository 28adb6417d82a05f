#include "store/db/log_writes.h"

#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/digest.h"

namespace cronwright::store {
namespace {

using Link = std::unique_ptr<io::SqlConnection>;

class LogWritesTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(path_.parent_path());
    std::ofstream(path_).flush();
    joined_ = OpenWithJoinedLogWrites(path_).value();
    // With so small a cache, most transactions write pages before they end.
    Run(joined_,
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA cache_size = 10; "
        "CREATE TABLE t (n INTEGER, filling BLOB)");
    plain_ = io::OpenSqlite(path_, {.create = false}).value();
    Run(plain_, "PRAGMA synchronous = OFF");
  }
  void TearDown() override { std::filesystem::remove_all(path_.parent_path()); }

  static void Run(const Link& link, const std::string& statements) {
    ASSERT_EQ(link->ExecuteScript(statements), OkStatus());
  }
  static void AddRows(const Link& link, int count) {
    Run(link, fmt::format("WITH c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT {}) "
                          "INSERT INTO t SELECT 1, randomblob(1000) FROM c",
                          count));
  }
  static std::string TextOf(const Link& link, std::string_view query) {
    std::string text;
    const auto read = [&](const io::SqlRow& row) {
      text = std::get<std::string_view>(row.cells[0]);
      return OkStatus();
    };
    return link->Execute(query, {}, read).ok() ? text : "failed";
  }
  void ExpectBothSee(int sum) {
    for (const Link* link : {&joined_, &plain_}) {
      ASSERT_EQ(TextOf(*link, "SELECT CAST(COALESCE(SUM(n), 0) AS TEXT) FROM t"),
                std::to_string(sum));
      ASSERT_EQ(TextOf(*link, "PRAGMA quick_check"), "ok");
    }
  }

  const std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / RandomHex(8) / "a ?b#c%41.db";
  Link joined_, plain_;
};

TEST_F(LogWritesTest, WhatWasRolledBackDoesNotOverwriteTheNextWriter) {
  Run(joined_, "BEGIN");
  AddRows(joined_, 80);
  Run(joined_, "ROLLBACK");
  AddRows(plain_, 80);
  ExpectBothSee(80);
}

TEST_F(LogWritesTest, AnotherConnectionSeesEachCommitAndNothingElse) {
  std::mt19937 random(1);
  int rows = 0, sum = 0;
  for (int round = 0; round < 60 && !HasFatalFailure(); ++round) {
    const Link& writer = random() % 3 == 0 ? plain_ : joined_;
    const int added = 1 + static_cast<int>(random() % 200);
    Run(writer, "BEGIN");
    AddRows(writer, added);
    Run(writer, "SAVEPOINT s; UPDATE t SET n = n + 7; ROLLBACK TO s; UPDATE t SET n = n + 1");
    if (random() % 2 == 0) ASSERT_EQ(writer->Flush(), OkStatus());
    const bool commits = random() % 3 != 0;
    Run(writer, commits ? "COMMIT" : "ROLLBACK");
    if (commits) {
      rows += added;
      sum += added + rows;
    }
    ExpectBothSee(sum);
  }
}

TEST_F(LogWritesTest, PagesThatALargeFlushHasSyncedCountOnlyOnceCommitted) {
  Run(joined_, "PRAGMA cache_size = 2000");
  for (const std::string end : {"ROLLBACK", "COMMIT"}) {
    Run(joined_, "BEGIN");
    AddRows(joined_, 1000);
    ASSERT_EQ(joined_->Flush(), OkStatus());
    EXPECT_GT(std::filesystem::file_size(path_.string() + "-wal"), 1'000'000);
    EXPECT_EQ(TextOf(plain_, "SELECT CAST(COUNT(*) AS TEXT) FROM t"), "0");
    Run(joined_, end);
  }
  ExpectBothSee(1000);
}

TEST_F(LogWritesTest, OnceItIsTidiedACommitLeavesTheLogToThatUnlessItIsVeryLong) {
  const auto megabytes_in_file = [&] { return std::filesystem::file_size(path_) / 1'000'000; };
  joined_->Tidy();
  AddRows(joined_, 6000);
  EXPECT_EQ(megabytes_in_file(), 0);
  joined_->Tidy();
  EXPECT_EQ(megabytes_in_file(), 6);
  AddRows(joined_, 20'000);
  EXPECT_EQ(megabytes_in_file(), 26);
  ExpectBothSee(26'000);
}

TEST_F(LogWritesTest, AFailureNamesTheFile) {
  const std::string missing = path_.string() + "-missing";
  EXPECT_EQ(OpenWithJoinedLogWrites(missing).status(),
            io::OpenSqlite(missing, {.create = false}).status());
}

}  // namespace
}  // namespace cronwright::store
