#include "io/watch.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "io/event_loop.h"

namespace cronwright::io {

namespace asio = boost::asio;

struct Watch::Registration {
  asio::posix::stream_descriptor descriptor{EventLoop::Current().context()};
  /// A wait goes on when its waiter is cancelled, and then serves the next.
  bool is_waiting[2] = {false, false};
};

Watch::Watch(Descriptor descriptor)
    : descriptor_(std::move(descriptor)), registration_(std::make_shared<Registration>()) {}

// Asio's close would leave it registered while a child that is being started holds a copy.
Watch::~Watch() { registration_->descriptor.release(); }

StatusOr<std::unique_ptr<Watch>> Watch::Open(Descriptor descriptor) {
  std::unique_ptr<Watch> watch(new Watch(std::move(descriptor)));
  boost::system::error_code error;
  if (!watch->registration_->descriptor.assign(watch->fd(), error)) return watch;
  return Failure("cannot watch a descriptor: {}", error.message());
}

WaitQueue::Waiter Watch::Until(Direction direction, Cancellation& cancellation) {
  using Base = asio::posix::descriptor_base;
  if (!std::exchange(registration_->is_waiting[direction], true)) {
    registration_->descriptor.async_wait(
        direction == kRead ? Base::wait_read : Base::wait_write,
        [this, direction, alive = std::weak_ptr(registration_)](auto /*error*/) {
          if (alive.expired()) return;
          registration_->is_waiting[direction] = false;
          ready_[direction] = true;
          waiters_[direction].WakeAll();
        });
  }
  return waiters_[direction].Wait(cancellation);
}

}  // namespace cronwright::io
