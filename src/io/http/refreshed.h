#pragma once

#include <memory>

#include "io/alarm.h"
#include "io/task.h"
#include "io/wait_queue.h"

namespace cronwright::io::http {

/// A value that is fetched when it is needed and kept for a while. All who need it meanwhile share
/// one fetch, which goes on even if they are cancelled. A failure is shared but not kept.
template <typename T>
class Refreshed {
 public:
  struct Fresh {
    T value;
    SteadyClock::duration lifetime;
  };

  /// `fetch()` returns a Task<StatusOr<Fresh>> that owns all it uses.
  template <typename Fetch>
  Task<StatusOr<T>> Get(Fetch fetch, Cancellation& cancellation) {
    const std::shared_ptr<State> state = state_;
    if (!state->is_fetching && SteadyClock::now() >= state->expiry) Refresh(state, fetch());
    if (state->is_fetching) CO_RETURN_IF_ERROR(co_await state->waiters.Wait(cancellation));
    co_return state->result;
  }

  /// Has the next Get fetch again, unless `stale` has been replaced already.
  void Forget(const T& stale) {
    if (state_->result.ok() && *state_->result == stale) state_->expiry = {};
  }

 private:
  struct State {
    StatusOr<T> result;
    SteadyClock::time_point expiry;
    bool is_fetching = false;
    WaitQueue waiters;
  };

  static Task<Status> Store(State& state, Task<StatusOr<Fresh>> fetch) {
    CO_ASSIGN_OR_RETURN(Fresh fresh, co_await fetch);
    state.result = std::move(fresh.value);
    state.expiry = SteadyClock::now() + fresh.lifetime;
    co_return OkStatus();
  }

  static Detached Refresh(std::shared_ptr<State> state, Task<StatusOr<Fresh>> fetch) {
    state->is_fetching = true;
    const Status status = co_await Guarded(Store(*state, std::move(fetch)));
    if (!status.ok()) state->result = status;
    state->is_fetching = false;
    state->waiters.WakeAll();
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace cronwright::io::http
