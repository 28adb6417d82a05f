#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "base/status.h"

namespace cronwright::store {

/// Group commit: the writes that arrive while one commit is under way go into the next, or the
/// next two, and share their syncs. Thread-safe. Commits are made on threads of its own.
template <typename Write>
class SharedCommits {
 public:
  /// Makes all the writes in one transaction. It may be called again with any one of them.
  using Commit = std::function<Status(std::span<Write* const>)>;
  using Done = std::function<void(Write&, const Status&)>;

  explicit SharedCommits(Commit commit) : commit_(std::move(commit)) {}
  SharedCommits(const SharedCommits&) = delete;

  /// Finishes the writes that it has taken.
  ~SharedCommits() {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Otherwise the first write starts one thread. They take the caller's priority. With more than
  /// one, commits overlap and keep no order.
  void Start(int threads) {
    std::call_once(start_, [&] {
      while (std::ssize(threads_) < threads) threads_.emplace_back([this] { CommitUntilClosed(); });
    });
  }

  /// Returns at once. `done` is called on the committing thread, so it must not block.
  void Submit(Write write, Done done) {
    Start(1);
    std::unique_lock lock(mutex_);
    queue_.push_back({std::move(write), std::move(done)});
    if (!HasGroup()) return;
    lock.unlock();
    has_work_.notify_one();
  }

  Status SubmitAndWait(Write write) {
    const auto outcome = std::make_shared<std::promise<Status>>();
    std::future<Status> over = outcome->get_future();
    Submit(std::move(write),
           [outcome](Write&, const Status& status) { outcome->set_value(status); });
    return over.get();
  }

 private:
  struct Pending {
    Write write;
    Done done;
  };

  // While a commit is under way, only as many writes are worth another beside it.
  bool HasGroup() const { return queue_.size() >= std::max<size_t>(under_way_, 1); }

  void CommitUntilClosed() {
    for (std::vector<Pending> group; TakeGroup(group);) CommitGroup(group);
  }

  // Writers that wait for their answers come back in two groups that take turns: one is answered
  // and writes again while the other commits. Left alone, one group soon has nearly all of them,
  // and then nothing overlaps. So a group takes at most half. Returns false at the close.
  bool TakeGroup(std::vector<Pending>& group) {
    constexpr size_t kNeverSplit = 16;
    const size_t finished = group.size();
    group.clear();
    std::unique_lock lock(mutex_);
    under_way_ -= finished;
    has_work_.wait(lock, [this] { return is_closing_ || HasGroup(); });
    const size_t half = std::max(kNeverSplit, (last_size_ + queue_.size() + 1) / 2);
    for (; group.size() < half && !queue_.empty(); queue_.pop_front())
      group.push_back(std::move(queue_.front()));
    last_size_ = group.size();
    under_way_ += last_size_;
    if (HasGroup()) has_work_.notify_one();
    return !group.empty();
  }

  void CommitGroup(std::vector<Pending>& group) {
    std::vector<Write*> writes;
    writes.reserve(group.size());
    for (Pending& pending : group) writes.push_back(&pending.write);
    Status status = Try(writes);
    // If a group fails, each of its writes finds out alone whether it was the cause. But they do
    // not each wait for a store that is out of reach.
    bool goes_alone = !status.ok() && group.size() > 1;
    for (size_t i = 0; i < group.size(); ++i) {
      if (goes_alone) status = Try({&writes[i], 1});
      goes_alone &= !absl::IsUnavailable(status);
      group[i].done(group[i].write, status);
    }
  }

  Status Try(std::span<Write* const> writes) {
    try {
      return commit_(writes);
    } catch (const std::exception& error) {
      return absl::InternalError(error.what());
    }
  }

  const Commit commit_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Pending> queue_;
  size_t under_way_ = 0;
  size_t last_size_ = 0;
  bool is_closing_ = false;
  std::once_flag start_;
  std::vector<std::thread> threads_;
};

}  // namespace cronwright::store
