#pragma once

#include <initializer_list>

#include "base/file.h"
#include "base/time.h"

namespace cronwright::io {

/// Lets one thread sleep until a time has passed, another thread or a signal handler rings, or a
/// descriptor is readable.
class Waker {
 public:
  Waker();

  /// Safe in a signal handler.
  void Ring() const;

  /// Negative descriptors are ignored. A ring since the last call ends it at once.
  void Wait(Duration limit, std::initializer_list<int> descriptors = {}) const;

 private:
  Descriptor bell_;
  // poll()'s own timeout is allowed to be a thousandth late, which is a millisecond each second.
  Descriptor timer_;
};

}  // namespace cronwright::io
