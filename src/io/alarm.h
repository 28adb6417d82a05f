#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include <boost/intrusive/set.hpp>

namespace boost::asio {
class io_context;
}

namespace cronwright::io {

using SteadyClock = std::chrono::steady_clock;

class AlarmQueue;

/// Calls `action` on the loop some time after it is set, unless it is cleared or destroyed first.
/// Every run has some, so it allocates nothing, and clearing it costs the loop no turn.
class Alarm : public boost::intrusive::set_base_hook<
                  boost::intrusive::link_mode<boost::intrusive::auto_unlink>,
                  boost::intrusive::optimize_size<true>> {
 public:
  /// `action` may destroy it.
  explicit Alarm(std::function<void()> action);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// Does nothing if it is set already.
  void Set(SteadyClock::duration delay);
  void Clear() { unlink(); }
  bool is_set() const { return is_linked(); }
  SteadyClock::time_point due_at() const { return due_at_; }

 private:
  friend class AlarmQueue;

  AlarmQueue& queue_;
  SteadyClock::time_point due_at_;
  std::function<void()> action_;
};

/// An event loop's alarms, on one timer of the reactor.
class AlarmQueue {
 public:
  explicit AlarmQueue(boost::asio::io_context& context);
  ~AlarmQueue();

  void Add(Alarm& alarm);

 private:
  struct Timer;
  struct Sooner {
    bool operator()(const Alarm& a, const Alarm& b) const { return a.due_at() < b.due_at(); }
  };

  void ArmTimer();
  void RingDue();

  std::unique_ptr<Timer> timer_;
  SteadyClock::time_point armed_for_ = SteadyClock::time_point::max();
  boost::intrusive::multiset<Alarm, boost::intrusive::compare<Sooner>,
                             boost::intrusive::constant_time_size<false>>
      alarms_;
};

}  // namespace cronwright::io
