#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "expr/value.h"
#include "model/progress.h"
#include "model/record.h"
#include "schedule/timetable.h"

namespace cronwright {

struct Entry;
struct Flow;
struct Project;
struct Secrets;

/// A run whose record says `running`, on its way to its first block.
struct Launch {
  RunId id = 0;
  /// Keeps `flow` and `entry` alive, so that a run ends on the version that it began with.
  std::shared_ptr<const Project> project;
  std::shared_ptr<const Secrets> secrets;
  const Flow* flow = nullptr;
  /// Null for a flow with no source.
  const Entry* entry = nullptr;
  /// The entry's timetable as the store has it, which follows updates of its zone.
  std::optional<schedule::Timetable> timetable;
  /// The name of the added schedule whose tick it is, or empty. `timetable` is then that one's, and
  /// unset for a timer.
  RareText added_name;
  RunKind kind = RunKind::kTick;
  Time fire_at;
  /// The flow's latest tick before this one that succeeded.
  std::optional<Time> last_success_tick;
  /// `event.after`; null for a run that waited for no flow.
  expr::Value after;
  /// Empty for the system user.
  RareText initiator;
  /// Null, or a map whose `body` replaces the payload and whose `vars` go over the arguments.
  expr::Value input;
  /// Null for a run that starts at its beginning.
  std::shared_ptr<const Inheritance> inheritance;
  /// The moment that the record gives as its start, which may have been on an earlier server.
  std::chrono::steady_clock::time_point started;
  /// Comes back in its reports.
  int owner = 0;
};

struct Outcome {
  RunStatus status = RunStatus::kSucceeded;
  RareText reason;
  /// Set if `runAs` named one.
  RareText user;
  Duration elapsed;
  /// As Waits::total.
  Duration waited;
  /// The value of the flow's `output` as JSON, masked; empty if there is none.
  RareText output;
};

/// News of a run: more of its log, its end, or both.
struct Report {
  RunId id = 0;
  int owner = 0;
  /// Numbers the chunks of one run's log, from 0.
  int sequence = 0;
  std::string log;
  std::optional<Outcome> outcome;
  /// If set, the log's provisional end from now on, encoded like `log`: unfinished lines, and the
  /// newest ones of a log that is past its limit. It is dropped with the outcome.
  std::optional<RareText> log_tail;
  /// If set, what the run waits for from now on, in words; empty for nothing.
  std::optional<RareText> waiting_for;
  /// Set when a `wait` block begins or ends.
  std::optional<Waits> waits;
  /// If set, the run's progress from now on. It is committed together with the rest.
  std::shared_ptr<const Progress> progress;
  /// Asks for Executor::Confirm.
  bool awaits_commit = false;
  /// In place of an outcome: the run is left to the next server, as its stored progress has it.
  bool is_left = false;
  /// Set by the store: the record has ended or is another server's, so the run must not go on.
  bool is_disowned = false;

  bool is_last() const { return outcome || is_left; }
};

/// By Launch::owner. None is zero.
using LaunchCounts = std::map<int, size_t>;

/// Where the engine's runs take place. No call waits for a run.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Each launch gets exactly one report that is its last.
  virtual void Start(std::vector<Launch> launches) = 0;

  /// The launches that only wait for a processor, and have not reached their first block.
  virtual LaunchCounts CountWaiting() = 0;

  /// Ends a run early with `status`. Does nothing if it has ended.
  virtual void Stop(RunId id, RunStatus status, std::string reason) = 0;

  /// A report that awaited its commit is in the store, and the record was still this server's. The
  /// run may have ended. If the record is another's, the run is stopped as interrupted instead.
  virtual void Confirm(RunId id, int sequence) = 0;

  /// The server is stopping. From now on each run that survives is left once it is at rest and its
  /// progress is confirmed; a command or a sleep counts as rest at once.
  virtual void LeaveRuns() = 0;

  /// A heartbeat that began `age` ago is committed. A run is interrupted once its flow's `survive`
  /// has passed since the last one. Thread-safe.
  virtual void NoteHeartbeat(Duration age) = 0;

  /// Interrupts every run that does not survive, unless this is called again within `limit`.
  virtual void KeepRunningFor(Duration limit) = 0;

  virtual std::deque<Report> TakeReports() = 0;
};

}  // namespace cronwright
