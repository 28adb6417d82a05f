#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "base/status.h"
#include "model/executor.h"
#include "store/store.h"

namespace cronwright::engine {

/// Host and process id: how the store knows this process.
std::string ReplicaName();

/// Counts durations by size. One thread adds, and any may read.
struct Histogram {
  /// In seconds. The last count is of all that is longer.
  static constexpr std::array kBounds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.1,   0.25,
                                         1.0,   5.0,    15.0,  60.0, 300.0, 900.0, 3600.0};

  void Add(Duration duration);

  std::array<std::atomic<int64_t>, kBounds.size() + 1> counts{};
  std::atomic<int64_t> microseconds = 0;
};

/// How a server is doing. Its engine's thread writes, without a lock, and any thread may read.
class Metrics {
 public:
  enum class State { kStarting, kServing, kStoreFailing, kStopping };

  /// The serving loop has come round again.
  void Beat(State state);

  /// Until then no server of this store has a tick, as far as this one can be sure.
  void SetNoTickUntil(Time time) { no_tick_until_ = absl::ToUnixMicros(time); }
  Time no_tick_until() const { return absl::FromUnixMicros(no_tick_until_); }

  /// Says why ticks cannot be relied on at present.
  Status Readiness() const;

  /// From a live tick to its start, for schedules without jitter.
  Histogram lateness;
  Histogram durations;
  /// Of the runs that have ended here, by RunStatus.
  std::array<std::atomic<int64_t>, static_cast<size_t>(RunStatus::kSkipped)> outcomes{};

 private:
  std::atomic<State> state_ = State::kStarting;
  std::atomic<std::chrono::steady_clock::time_point> beat_at_;
  std::atomic<int64_t> no_tick_until_ = 0;
};

/// Notes in `metrics` what passes through to `executor`. All three outlive it.
class MeteredExecutor : public Executor {
 public:
  MeteredExecutor(Executor& executor, const store::Store& clock, Metrics& metrics)
      : executor_(executor), clock_(clock), metrics_(metrics) {}

  void Start(std::vector<Launch> launches) override;
  LaunchCounts CountWaiting() override { return executor_.CountWaiting(); }
  void Stop(RunId id, RunStatus status, std::string reason) override {
    executor_.Stop(id, status, std::move(reason));
  }
  void Confirm(RunId id, int sequence) override { executor_.Confirm(id, sequence); }
  void LeaveRuns() override { executor_.LeaveRuns(); }
  void NoteHeartbeat(Duration age) override { executor_.NoteHeartbeat(age); }
  void KeepRunningFor(Duration limit) override { executor_.KeepRunningFor(limit); }
  std::deque<Report> TakeReports() override;

 private:
  Executor& executor_;
  const store::Store& clock_;
  Metrics& metrics_;
};

}  // namespace cronwright::engine
