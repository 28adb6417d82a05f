#pragma once

#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "io/alarm.h"
#include "io/fair_semaphore.h"
#include "io/process/channel.h"
#include "io/process/launcher.h"

namespace cronwright::io::process {

/// An event loop's supervisors: one for each running command, and some that are idle.
class Channels {
 public:
  /// Of one tenant's commands, so many may wait to start.
  static constexpr int kMaxWaiting = 50'000;
  /// A program is busiest as it loads. A burst that did not wait for that would fill the kernel's
  /// run queue, where projects do not take turns.
  static constexpr auto kTimeToGetGoing = std::chrono::milliseconds(10);

  struct Admission {
    /// To hold while the command runs.
    FairSemaphore::Permit place;
    /// To hold until it has ended, or has had kTimeToGetGoing.
    FairSemaphore::Permit turn;
  };

  Channels();
  ~Channels();

  /// Waits until few starts are under way, so that a burst of quick commands shares a few
  /// supervisors and holds few descriptors. Tenants take turns, and none gets all the descriptors.
  Task<StatusOr<Admission>> Admit(Cancellation& cancellation);

  /// An idle supervisor or a new one. Resource-exhausted if descriptors are short.
  StatusOr<std::unique_ptr<Channel>> Take();
  /// Counts one that an earlier engine started as busy.
  void Adopt(Channel& channel) { busy_.push_back(channel); }
  /// Closes one that is not reusable.
  void Release(std::unique_ptr<Channel> channel, bool is_reusable);

  /// Frees a descriptor. Returns false if no supervisor is idle.
  bool CloseOneIdle();
  /// Waits for a running command to end and free its descriptors. Requires has_jobs().
  WaitQueue::Waiter AwaitEnd(Cancellation& cancellation) { return ends_.Wait(cancellation); }
  bool has_jobs() const { return !busy_.empty(); }

  /// Stops the commands that do not survive their server.
  void StopLeasedWithin(Duration limit);

 private:
  void CloseSpareIdle();

  Launcher launcher_;
  std::vector<std::unique_ptr<Channel>> idle_;
  IntrusiveList<Channel> busy_;
  Alarm tidying_{[this] { CloseSpareIdle(); }};
  FairSemaphore places_;
  FairSemaphore turns_;
  absl::flat_hash_map<const Tenant*, int> waiting_;
  WaitQueue ends_;
};

}  // namespace cronwright::io::process
