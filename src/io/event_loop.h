#pragma once

#include <functional>
#include <memory>

#include "base/time.h"
#include "io/alarm.h"
#include "io/cancellation.h"
#include "io/task.h"

namespace cronwright::io {

/// The one thread on which coroutines run, and a pool of threads for blocking work. The functions
/// below it act on the loop of the calling thread.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  /// The loop whose Run() the calling thread is in.
  static EventLoop& Current();

  void Run();
  /// These two may be called from any thread.
  void Stop();
  void Post(std::function<void()> action);

  /// Runs the loop until `task` is done.
  Status Wait(Task<Status> task);

  /// The loop's one T, made on first use and destroyed before the loop.
  template <typename T>
  T& Service() {
    static const char kKey = 0;
    std::shared_ptr<void>& slot = ServiceSlot(&kKey);
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

  boost::asio::io_context& context();
  AlarmQueue& alarms();

  /// Runs `work` on the pool, then `resume` on the loop. See io/offload.h.
  void RunBlocking(std::function<void()> work, std::coroutine_handle<> resume);

 private:
  struct State;
  std::shared_ptr<void>& ServiceSlot(const void* key);

  std::unique_ptr<State> state_;
};

/// A cancellation that fires with its parent, or as deadline-exceeded after `limit`, of which
/// `elapsed` has passed already.
class Deadline : public ChildCancellation {
 public:
  Deadline(Cancellation* parent, Duration limit, Duration elapsed = absl::ZeroDuration());

 private:
  Alarm alarm_;
};

/// Lets other coroutines run first. Work that goes on for long takes AwaitTurn() instead.
inline auto Yield() {
  return Suspend([](std::coroutine_handle<> resume) { EventLoop::Current().Post(resume); });
}

/// Returns the cancellation's status if that fires first.
Task<Status> Sleep(Duration duration, Cancellation& cancellation);

}  // namespace cronwright::io
