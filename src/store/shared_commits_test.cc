#include "store/shared_commits.h"

#include <array>
#include <latch>
#include <numeric>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cronwright::store {
namespace {

// The sizes of the commits, when all writes but the first arrive while that one is under way.
std::vector<size_t> GroupsOf(int writes) {
  std::vector<size_t> sizes;
  std::vector<int> answered, in_order(writes);
  std::latch has_begun(1), all_wait(1);
  {
    SharedCommits<int> commits([&](std::span<int* const> group) {
      if (sizes.empty()) has_begun.count_down();
      all_wait.wait();
      sizes.push_back(group.size());
      return OkStatus();
    });
    for (int write = 0; write < writes; ++write) {
      commits.Submit(write, [&](int done, const Status&) { answered.push_back(done); });
      has_begun.wait();
    }
    all_wait.count_down();
  }
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_EQ(answered, in_order);
  return sizes;
}

TEST(SharedCommitsTest, AFewShareOneCommitAndManyShareTwo) {
  EXPECT_THAT(GroupsOf(17), testing::ElementsAre(1, 16));
  EXPECT_THAT(GroupsOf(64), testing::ElementsAre(1, 32, 31));
  EXPECT_THAT(GroupsOf(1001), testing::ElementsAre(1, 501, 499));
}

TEST(SharedCommitsTest, ASecondThreadWaitsForAsManyWritesAsTheFirstHas) {
  std::mutex mutex;
  std::vector<std::vector<int>> groups;
  // A commit says that it has begun, and then waits for leave to end, by its first write.
  std::array<std::promise<void>, 7> begun, may_end;
  {
    SharedCommits<int> commits([&](std::span<int* const> group) {
      std::unique_lock lock(mutex);
      groups.emplace_back();
      for (const int* write : group) groups.back().push_back(*write);
      lock.unlock();
      begun.at(*group.front()).set_value();
      may_end.at(*group.front()).get_future().wait();
      return OkStatus();
    });
    commits.Start(2);
    const auto submit = [&](int write) { commits.Submit(write, [](int, const Status&) {}); };
    for (const int write : {0, 1}) {
      submit(write);
      begun.at(write).get_future().wait();
    }
    for (const int write : {2, 3}) submit(write);
    may_end[0].set_value();
    begun[2].get_future().wait();
    may_end[1].set_value();
    for (const int write : {4, 5}) submit(write);
    begun[4].get_future().wait();
    // One alone goes once nothing is under way.
    submit(6);
    for (const int write : {2, 4, 6}) may_end.at(write).set_value();
    begun[6].get_future().wait();
  }
  EXPECT_EQ(groups, (std::vector<std::vector<int>>{{0}, {1}, {2, 3}, {4, 5}, {6}}));
}

}  // namespace
}  // namespace cronwright::store
