#pragma once

#include <cstdint>
#include <memory>

#include "base/file.h"
#include "io/task.h"
#include "io/wait_queue.h"

namespace cronwright::io {

class Poller;

/// Owns a non-blocking descriptor and remembers whether it may be ready. Asio's own operations
/// spend a system call on each wait, to try a read or to re-arm; waiting here costs none.
class Watch {
 public:
  enum Direction { kRead, kWrite };

  static StatusOr<std::unique_ptr<Watch>> Open(Descriptor descriptor);
  ~Watch();

  int fd() const { return descriptor_.get(); }

  /// Once the other end has hung up, both directions stay ready.
  bool ready(Direction direction) const { return ready_[direction] || hung_up_; }
  bool hung_up() const { return hung_up_; }

  /// Says that a call found nothing more to read, or no room to write.
  void Exhaust(Direction direction) { ready_[direction] = false; }

  /// Waits for the descriptor to become ready. Requires that it is not.
  WaitQueue::Waiter Until(Direction direction, Cancellation& cancellation) {
    return waiters_[direction].Wait(cancellation);
  }

 private:
  friend class Poller;
  explicit Watch(Descriptor descriptor);
  void Notice(uint32_t events);

  std::shared_ptr<Poller> poller_;
  Descriptor descriptor_;
  WaitQueue waiters_[2];
  bool ready_[2] = {false, false};
  bool hung_up_ = false;
};

}  // namespace cronwright::io
