#include "io/wait_queue.h"

#include "io/event_loop.h"

namespace cronwright::io {

void WaitQueue::Waiter::await_suspend(std::coroutine_handle<> resume) {
  resume_ = resume;
  queue_.waiters_.push_back(*this);
  hook_.emplace(cancellation_, [this] {
    if (is_linked()) Leave();
  });
}

void WaitQueue::Waiter::Leave() {
  unlink();
  EventLoop::Current().Post(resume_);
}

void WaitQueue::WakeOne() {
  if (empty()) return;
  waiters_.front().woken_ = true;
  waiters_.front().Leave();
}

void WaitQueue::WakeAll() {
  while (!empty()) WakeOne();
}

}  // namespace cronwright::io
