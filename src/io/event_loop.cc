#include "io/event_loop.h"

#include <algorithm>
#include <map>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "io/thread_pool.h"

namespace cronwright::io {
namespace {

namespace asio = boost::asio;

thread_local EventLoop* current_loop = nullptr;

Detached RunThenStop(EventLoop& loop, Task<Status> task, Status& result) {
  result = co_await Guarded(std::move(task));
  loop.Stop();
}

Status TimedOutAfter(Duration limit) {
  return absl::DeadlineExceededError("timed out after " + WriteDuration(limit));
}

}  // namespace

struct EventLoop::State {
  // Only the loop's thread touches sockets, so the reactor needs no lock for each of them.
  asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  AlarmQueue alarms{context};
  std::map<const void*, std::shared_ptr<void>> services;
  ThreadPool pool;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

EventLoop& EventLoop::Current() { return *current_loop; }

void EventLoop::Run() {
  EventLoop* outer = std::exchange(current_loop, this);
  const auto stay = asio::make_work_guard(state_->context);
  state_->context.run();
  state_->context.restart();
  current_loop = outer;
}

void EventLoop::Stop() {
  Post([this] { state_->context.stop(); });
}

void EventLoop::Post(std::function<void()> action) {
  asio::post(state_->context, std::move(action));
}

Status EventLoop::Wait(Task<Status> task) {
  Status result;
  state_->context.restart();
  Post([&] { RunThenStop(*this, std::move(task), result); });
  Run();
  return result;
}

asio::io_context& EventLoop::context() { return state_->context; }

AlarmQueue& EventLoop::alarms() { return state_->alarms; }

std::shared_ptr<void>& EventLoop::ServiceSlot(const void* key) { return state_->services[key]; }

void EventLoop::RunBlocking(std::function<void()> work, std::coroutine_handle<> resume) {
  state_->pool.Submit([this, work = std::move(work), resume] {
    work();
    Post(resume);
  });
}

// As nanoseconds, the limit fits in the function itself.
Deadline::Deadline(Cancellation* parent, Duration limit, Duration elapsed)
    : ChildCancellation(parent), alarm_([this, limit = absl::ToChronoNanoseconds(limit)] {
        Cancel(TimedOutAfter(absl::FromChrono(limit)));
      }) {
  alarm_.Set(absl::ToChronoNanoseconds(limit - elapsed));
  expires_at_ = std::min(expires_at_, alarm_.due_at());
  if (elapsed > limit) Cancel(TimedOutAfter(limit));
}

Task<Status> Sleep(Duration duration, Cancellation& cancellation) {
  if (cancellation.cancelled()) co_return cancellation.status();
  std::coroutine_handle<> sleeper;
  Alarm alarm([&sleeper] { sleeper.resume(); });
  alarm.Set(absl::ToChronoNanoseconds(duration));
  const CancelHook hook(cancellation, [&] {
    alarm.Clear();
    EventLoop::Current().Post(sleeper);
  });
  co_await Suspend([&sleeper](std::coroutine_handle<> resume) { sleeper = resume; });
  co_return cancellation.status();
}

}  // namespace cronwright::io
