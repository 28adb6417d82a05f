#include "io/waker.h"

#include <vector>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

namespace cronwright::io {

Waker::Waker()
    : bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {}

void Waker::Ring() const { eventfd_write(bell_.get(), 1); }

void Waker::Wait(Duration limit, std::initializer_list<int> descriptors) const {
  if (limit <= absl::ZeroDuration()) return;
  const itimerspec expiry{.it_value = absl::ToTimespec(absl::Ceil(limit, absl::Nanoseconds(1)))};
  timerfd_settime(timer_.get(), 0, &expiry, nullptr);
  std::vector<pollfd> polled = {{bell_.get(), POLLIN}, {timer_.get(), POLLIN}};
  for (int fd : descriptors) polled.push_back({fd, POLLIN});
  eventfd_t rings = 0;
  if (poll(polled.data(), polled.size(), -1) > 0 && polled[0].revents) {
    eventfd_read(bell_.get(), &rings);
  }
}

}  // namespace cronwright::io
