#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cronwright::io {

/// Threads for work that blocks. It adds one whenever all are busy, so that slow transfers do not
/// hold up quick work, and an idle engine has none. Destruction waits for submitted work.
class ThreadPool {
 public:
  static constexpr size_t kMaxThreads = 256;

  ~ThreadPool();
  void Submit(std::function<void()> work);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

}  // namespace cronwright::io
