#include "io/thread_pool.h"

namespace cronwright::io {

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Submit(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  // The thread comes first: if it cannot be made, the caller unwinds with nothing queued.
  if (queue_.size() >= idle_ && threads_.size() < kMaxThreads) {
    threads_.emplace_back([this] { Work(); });
  }
  queue_.push_back(std::move(work));
  changed_.notify_one();
}

void ThreadPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    changed_.wait(lock, [this] { return closing_ || !queue_.empty(); });
    --idle_;
    if (queue_.empty()) return;
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

}  // namespace cronwright::io
