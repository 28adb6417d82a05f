#include "io/watch.h"

#include <array>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <sys/epoll.h>

#include "io/event_loop.h"

namespace cronwright::io {

namespace asio = boost::asio;

// An edge-triggered epoll set, which the loop waits for as one descriptor.
class Poller : public std::enable_shared_from_this<Poller> {
 public:
  Status Add(Watch& watch) {
    if (!set_.is_open()) {
      const int fd = epoll_create1(EPOLL_CLOEXEC);
      if (fd < 0) return ErrnoFailure("cannot watch a descriptor");
      set_.assign(fd);
      AwaitEvents();
    }
    epoll_event event{EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.ptr = &watch}};
    if (epoll_ctl(set_.native_handle(), EPOLL_CTL_ADD, watch.fd(), &event) == 0) return OkStatus();
    return ErrnoFailure("cannot watch a descriptor");
  }

  // Closing is not enough while a child that is being started holds a copy.
  void Remove(Watch& watch) { epoll_ctl(set_.native_handle(), EPOLL_CTL_DEL, watch.fd(), nullptr); }

 private:
  void AwaitEvents() {
    set_.async_wait(asio::posix::descriptor_base::wait_read, [weak = weak_from_this()](auto) {
      if (const std::shared_ptr<Poller> self = weak.lock()) self->Dispatch();
    });
  }

  void Dispatch() {
    std::array<epoll_event, 256> events;
    const int count = epoll_wait(set_.native_handle(), events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i)
      static_cast<Watch*>(events[i].data.ptr)->Notice(events[i].events);
    AwaitEvents();
  }

  asio::posix::stream_descriptor set_{EventLoop::Current().context()};
};

Watch::Watch(Descriptor descriptor)
    : poller_(EventLoop::Current().Service<Poller>().shared_from_this()),
      descriptor_(std::move(descriptor)) {}

Watch::~Watch() { poller_->Remove(*this); }

StatusOr<std::unique_ptr<Watch>> Watch::Open(Descriptor descriptor) {
  std::unique_ptr<Watch> watch(new Watch(std::move(descriptor)));
  RETURN_IF_ERROR(watch->poller_->Add(*watch));
  return watch;
}

void Watch::Notice(uint32_t events) {
  hung_up_ |= (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
  ready_[kRead] |= (events & EPOLLIN) != 0;
  ready_[kWrite] |= (events & EPOLLOUT) != 0;
  for (const Direction direction : {kRead, kWrite}) {
    if (ready(direction)) waiters_[direction].WakeAll();
  }
}

}  // namespace cronwright::io
