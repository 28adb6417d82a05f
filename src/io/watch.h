#pragma once

#include <memory>

#include "base/file.h"
#include "io/task.h"
#include "io/wait_queue.h"

namespace cronwright::io {

/// Owns a non-blocking descriptor, and remembers whether it may be ready.
class Watch {
 public:
  enum Direction { kRead, kWrite };

  static StatusOr<std::unique_ptr<Watch>> Open(Descriptor descriptor);
  ~Watch();

  int fd() const { return descriptor_.get(); }

  bool ready(Direction direction) const { return ready_[direction]; }

  /// Says that a call found nothing more to read, or no room to write.
  void Exhaust(Direction direction) { ready_[direction] = false; }

  /// Waits for the descriptor to become ready. Requires that it is not.
  WaitQueue::Waiter Until(Direction direction, Cancellation& cancellation);

 private:
  struct Registration;
  explicit Watch(Descriptor descriptor);

  Descriptor descriptor_;
  std::shared_ptr<Registration> registration_;
  WaitQueue waiters_[2];
  bool ready_[2] = {false, false};
};

}  // namespace cronwright::io
