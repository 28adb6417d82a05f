#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "model/executor.h"

namespace cronwright::engine {

class SimulatedRuns;
class World;

/// What a simulated run does: some steps, all alike.
struct Behaviour {
  enum class Kind { kRequest, kSleep, kCommand };

  /// For each step.
  Duration takes;
  /// Of its last step.
  RunStatus status = RunStatus::kSucceeded;
  Kind kind = Kind::kRequest;
  int steps = 1;
  /// While it lasts, it stands for so many launches that have not begun.
  size_t waiting_launches = 0;
};

/// One call of Engine::Step, in the middle of which others may have acted.
struct Turn {
  /// By the store's clock.
  Time began;
  /// By how much that clock has been set back while the engine was held up.
  Duration set_back;
};

/// A run as the world saw it, whatever the store says.
struct Witnessed {
  RunId id = 0;
  std::string flow;
  std::string entry;
  std::string added;
  RunKind kind = RunKind::kTick;
  Time fire_at;
  std::optional<Time> last_success_tick;
  expr::Value input;
  /// By the store's clock.
  Time started_at;
  /// The turn of its server's engine in which it was started.
  Turn turn;
  /// Since the world began, by a clock that never steps. It includes any time without a server.
  Duration began;
  Duration ended = absl::InfiniteDuration();
  RunStatus status = RunStatus::kSucceeded;

  Behaviour behaviour;
  /// The steps that have started, on any server.
  std::vector<int> steps;
  int take_ups = 0;
  /// An alert that could not be resumed.
  bool has_started_afresh = false;
  /// The latest server to have it, and until when a supervisor on its machine keeps its command.
  const SimulatedRuns* server = nullptr;
  std::vector<const SimulatedRuns*> earlier_servers;
  /// How it ended on those.
  std::vector<RunStatus> earlier_ends;
  Duration kept_until = -absl::InfiniteDuration();
};

/// Stands in for a process's runner and supervisors. It keeps to the Executor's contract, and its
/// runs only take time.
class SimulatedRuns : public Executor {
 public:
  SimulatedRuns(World& world, int machine) : machine(machine), world_(world) {}

  void Start(std::vector<Launch> launches) override;
  LaunchCounts CountWaiting() override;
  void Stop(RunId id, RunStatus status, std::string reason) override;
  void Confirm(RunId id, int sequence) override;
  void LeaveRuns() override;
  void NoteHeartbeat(Duration age) override;
  void KeepRunningFor(Duration limit) override;
  std::deque<Report> TakeReports() override;

  /// Its runs end with it, but for kept commands, and it says nothing more.
  void Crash();
  /// When it next has a report, by the world's steady clock.
  Duration NextReport() const;

  const int machine;
  bool alive = true;
  Turn turn;

 private:
  struct Run {
    Witnessed* seen = nullptr;
    int owner = 0;
    Duration survive;
    bool commits_intent = false;
    int entry = -1;
    int step = 0;
    /// Infinite while the step awaits a confirmation before it starts.
    Duration step_ends = absl::InfiniteDuration();
    int sequence = 0;
    int awaited = -1;
    bool is_rest_stored = false;
  };

  void Begin(const Launch& launch, Run run);
  void TakeUp(const Launch& launch, Run run);
  void StartStep(Run& run, Duration at);
  void Write(Run& run, Progress::Kind kind);
  void CatchUp();
  void End(Run run, RunStatus status, std::string reason, Duration at);
  void Abandon(const Run& run);
  void Leave(Run run);
  Duration DeadlineOf(const Run& run) const;

  World& world_;
  std::map<RunId, Run> runs_;
  std::deque<Report> reports_;
  Duration heartbeat_at_;
  Duration lease_ends_ = absl::InfiniteDuration();
  bool is_leaving_ = false;
};

}  // namespace cronwright::engine
