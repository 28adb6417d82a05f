#include "io/alarm.h"

#include <algorithm>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "io/event_loop.h"

namespace cronwright::io {

Alarm::Alarm(std::function<void()> action)
    : queue_(EventLoop::Current().alarms()), action_(std::move(action)) {}

void Alarm::Set(SteadyClock::duration delay) {
  if (is_set()) return;
  const SteadyClock::time_point now = SteadyClock::now();
  due_at_ = now + std::clamp(delay, {}, SteadyClock::time_point::max() - now);
  queue_.Add(*this);
}

struct AlarmQueue::Timer : boost::asio::steady_timer {
  using basic_waitable_timer::basic_waitable_timer;
};

AlarmQueue::AlarmQueue(boost::asio::io_context& context)
    : timer_(std::make_unique<Timer>(context)) {}

AlarmQueue::~AlarmQueue() = default;

void AlarmQueue::Add(Alarm& alarm) {
  alarms_.insert(alarm);
  ArmTimer();
}

// It stays armed for an alarm that is gone, since most are, and a needless ring costs less.
void AlarmQueue::ArmTimer() {
  if (alarms_.empty() || alarms_.begin()->due_at() >= armed_for_) return;
  armed_for_ = alarms_.begin()->due_at();
  timer_->expires_at(armed_for_);
  timer_->async_wait([this](const boost::system::error_code& cancelled) {
    if (!cancelled) RingDue();
  });
}

// One that an action sets waits for the loop's next turn, however soon it is due.
void AlarmQueue::RingDue() {
  const SteadyClock::time_point now = SteadyClock::now();
  while (!alarms_.empty() && alarms_.begin()->due_at() < now) {
    const std::function<void()> action = alarms_.begin()->action_;
    alarms_.begin()->Clear();
    action();
  }
  armed_for_ = SteadyClock::time_point::max();
  ArmTimer();
}

}  // namespace cronwright::io
