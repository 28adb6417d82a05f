#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "io/event_loop.h"
#include "io/waker.h"
#include "model/executor.h"
#include "runner/flow_run.h"
#include "runner/memory_values.h"

namespace cronwright::runner {

/// Runs flows as coroutines on a thread of its own. Its methods are for one other thread.
class Runner : public Executor {
 public:
  struct Options {
    /// The runner fills in `volatile_values` and `on_log`.
    Surroundings surroundings;
    /// Print a line when a run ends.
    bool echo_outcomes = false;
    /// Rung when there are reports to take.
    io::Waker* waker = nullptr;
  };

  explicit Runner(Options options);
  /// Requires that every run has reported its outcome.
  ~Runner() override;

  void Start(std::vector<Launch> launches) override;
  void Stop(RunId id, RunStatus status, std::string reason) override;
  void KeepRunningFor(Duration limit) override;
  std::vector<Report> TakeReports() override;

 private:
  using Steady = std::chrono::steady_clock;

  // All of these run on the loop.
  void Accept(std::vector<Launch> launches);
  const std::shared_ptr<ProjectContext>& ContextFor(const Launch& launch);
  io::Task<Status> StartPending();
  io::Detached Perform(FlowRun& run);
  void Publish();
  void PublishSoon();
  io::Task<Status> PublishWhileBusy();
  io::Task<Status> Watch();
  io::Task<Status> WindDown();

  Options options_;
  MemoryValues volatile_values_;
  io::EventLoop loop_;
  io::Cancellation closing_;
  io::TaskGroup chores_;

  std::map<std::string, std::shared_ptr<ProjectContext>> contexts_;
  absl::flat_hash_map<RunId, std::unique_ptr<FlowRun>> runs_;
  std::deque<FlowRun*> pending_;
  std::vector<RunId> logs_with_news_;
  std::vector<Report> unpublished_;
  bool starting_ = false;
  bool publishing_ = false;

  std::atomic<Steady::time_point> run_until_ = Steady::time_point::max();
  std::mutex mutex_;
  std::vector<Report> published_;

  std::thread thread_;
};

}  // namespace cronwright::runner
