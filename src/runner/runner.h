#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "io/alarm.h"
#include "io/event_loop.h"
#include "io/fair_queue.h"
#include "io/waker.h"
#include "model/executor.h"
#include "runner/flow_run.h"
#include "runner/memory_values.h"
#include "runner/report_queue.h"
#include "runner/start_pace.h"

namespace cronwright::runner {

/// Runs flows as coroutines on a thread of its own. Its methods are for one other thread.
class Runner : public Executor {
 public:
  struct Options {
    /// The runner fills in `volatile_values` and the functions.
    Surroundings surroundings;
    /// Print a line when a run ends.
    bool echo_outcomes = false;
    /// Rung when there are reports to take. In a burst it is rung only now and then.
    io::Waker* waker = nullptr;
  };

  explicit Runner(Options options);
  /// Requires that every run has reported its outcome.
  ~Runner() override;

  void Start(std::vector<Launch> launches) override;
  LaunchCounts CountWaiting() override;
  void Stop(RunId id, RunStatus status, std::string reason) override;
  void Confirm(RunId id, int sequence) override;
  void LeaveRuns() override;
  void NoteHeartbeat(Duration age) override;
  void KeepRunningFor(Duration limit) override;
  std::deque<Report> TakeReports() override;

  /// So that the first command starts as quickly as later ones.
  void PrepareForCommands();

 private:
  using Steady = std::chrono::steady_clock;

  // All of these run on the loop.
  void StartSome();
  Launch TakePending();
  void Begin(Launch launch);
  io::Detached Perform(std::unique_ptr<FlowRun> run);
  [[gnu::noinline]] void End(FlowRun& run, const Status& status);
  const std::shared_ptr<ProjectContext>& ContextFor(const Launch& launch);
  void Publish(FlowRun& run, Report report, bool is_urgent = false);
  void QueueNews(std::vector<RunId>& ids, bool is_urgent);
  void PublishNews();
  void ReviewRests();
  void CheckLease();
  void CheckHeartbeat();
  /// Stops `run` if it has been without the store for longer than it may.
  void CheckStore(FlowRun& run);

  Options options_;
  MemoryValues volatile_values_;
  io::EventLoop loop_;

  std::map<std::string, std::shared_ptr<ProjectContext>> contexts_;
  absl::flat_hash_map<RunId, FlowRun*> runs_;
  io::FairQueue<Launch> pending_;
  /// How many runs each tenant has, pending ones included.
  absl::flat_hash_map<const io::Tenant*, size_t> run_counts_;
  /// Stops for runs that may be pending.
  absl::flat_hash_map<RunId, Outcome> early_stops_;
  std::vector<RunId> logs_with_news_;
  std::vector<RunId> urgent_news_;
  /// Runs whose report is due, and whether it is urgent.
  io::FairQueue<std::pair<RunId, bool>> news_;
  absl::btree_multimap<Steady::time_point, RunId> reviews_;
  /// Of runs that have ended, until their last report is confirmed.
  absl::flat_hash_map<RunId, std::pair<int, ProgressKeeper::Releases>> releases_;
  /// No run's `survive` is shorter, but for zero.
  Duration shortest_survive_ = absl::InfiniteDuration();
  bool is_leaving_ = false;
  StartPace pace_;
  /// StartSome is under way, or posted to go on.
  bool starting_ = false;

  struct Alarms {
    explicit Alarms(Runner& runner);
    io::Alarm pace, ring, early_ring, logs, lease, reviews, heartbeat;
  };
  std::unique_ptr<Alarms> alarms_;

  std::atomic<Steady::time_point> run_until_ = Steady::time_point::max();
  std::atomic<Steady::time_point> heartbeat_at_ = Steady::time_point::max();
  ReportQueue published_;
  /// How many of those are from `news_`.
  std::atomic<int> untaken_news_ = 0;
  std::mutex waiting_mutex_;
  /// Those in `pending_`, and those on their way there.
  LaunchCounts waiting_;

  std::thread thread_;
};

}  // namespace cronwright::runner
