#pragma once

#include <coroutine>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "io/event_loop.h"
#include "io/wait_queue.h"

namespace cronwright::io {

struct PoolLimits {
  size_t max_open = 1;
  size_t max_idle = 1;
  /// Once nothing has come back for this long, what is idle is closed.
  Duration idle_timeout = absl::Minutes(1);
};

/// Lends out blocking connections, first come first served, so that those who wait hold no thread.
/// For the event loop's thread only. Destroying a T must not wait for the network.
template <typename T>
class Pool {
 public:
  /// One of the pool's places, which must outlive it. `item` is null if nothing was idle: the
  /// holder opens it on another thread, and resets it if it is not fit to be used again.
  class Lease {
   public:
    Lease(Pool* pool, std::unique_ptr<T> item) : item(std::move(item)), pool_(pool) {}
    Lease(Lease&& other) noexcept
        : item(std::move(other.item)), pool_(std::exchange(other.pool_, nullptr)) {}
    ~Lease() {
      if (pool_) pool_->TakeBack(std::move(item));
    }

    std::unique_ptr<T> item;

   private:
    Pool* pool_;
  };

  explicit Pool(PoolLimits limits) : limits_(limits) {}

  Task<StatusOr<Lease>> Acquire(Cancellation& cancellation) {
    if (cancellation.cancelled()) co_return cancellation.status();
    if (lent_ < limits_.max_open) {
      ++lent_;
    } else {
      const Status turn = co_await waiters_.Wait(cancellation);
      if (!turn.ok()) co_return turn;
    }
    if (idle_.empty()) co_return Lease(this, nullptr);
    Lease lease(this, std::move(idle_.back()));
    idle_.pop_back();
    co_return lease;
  }

 private:
  void TakeBack(std::unique_ptr<T> item) {
    if (item && (idle_.size() < limits_.max_idle || !waiters_.empty())) {
      idle_.push_back(std::move(item));
      RestartIdleTimer();
    }
    if (waiters_.empty()) --lent_;
    waiters_.WakeOne();  // who takes over the place
  }

  void RestartIdleTimer() {
    if (limits_.idle_timeout == absl::InfiniteDuration()) return;
    close_idle_.reset();
    idle_timer_.emplace(&never_, limits_.idle_timeout);
    close_idle_.emplace(*idle_timer_, [this] {
      auto closing = std::make_shared<decltype(idle_)>(std::exchange(idle_, {}));
      EventLoop::Current().RunBlocking([closing] { closing->clear(); }, std::noop_coroutine());
    });
  }

  PoolLimits limits_;
  size_t lent_ = 0;
  std::vector<std::unique_ptr<T>> idle_;
  WaitQueue waiters_;
  Cancellation never_;
  std::optional<Deadline> idle_timer_;
  std::optional<CancelHook> close_idle_;
};

}  // namespace cronwright::io
