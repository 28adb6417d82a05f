#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/task.h"
#include "io/wait_queue.h"
#include "model/executor.h"
#include "model/rest.h"
#include "runner/progress/snapshot.h"
#include "runner/progress/walk.h"

namespace cronwright::runner {

class RunReporter;
class RunVariables;
struct Surroundings;

/// Decides when a run's progress is written and withdrawn, and holds steps back until that is
/// committed. Two rules make what is stored safe to go on from: no step with an effect starts while
/// stored progress would repeat it, and no part of the log is stored without progress to match.
class ProgressKeeper {
 public:
  using Steady = std::chrono::steady_clock;
  using Releases = std::vector<std::function<void()>>;

  /// All must outlive it. `stop` fires when the run is stopped.
  ProgressKeeper(const Launch& launch, const Surroundings& surroundings, RunReporter& reporter,
                 RunVariables& variables, const io::Cancellation& stop);

  Walk& root() { return root_; }
  /// Zero if the run ends with its server.
  Duration survive() const;

  // What the run tells it.

  /// Takes in what a run inherits, but for its marks. Fails if the same record cannot go on.
  Status TakeUp(const Inheritance& inheritance);
  void Adopt(const Snapshot& snapshot);
  /// The run did not start, and its progress is to stay as it was inherited.
  void HandOn() { hands_on_ = true; }
  /// The flow has failed before any step had finished; what its error path does will not count.
  void NoteNothingDone() { is_nothing_done_ = true; }
  void NoteMove() { is_stale_ = true; }

  /// Whether a step must be admitted. If not, BeginAct will do.
  bool is_guarded(Block::Reach reach) const;
  io::Task<Status> Admit(Walk& walk, Block::Reach reach, io::Cancellation& cancellation);
  void BeginAct(Walk& walk);
  void EndAct(Walk& walk);
  /// Between quick steps: whether to stand still, because the server waits to leave the run.
  bool should_hold();
  io::Task<Status> Hold(io::Cancellation& cancellation);

  std::unique_ptr<Rest> BeginRest(Walk& walk, std::unique_ptr<Rest::Options> options);
  const Rest::Saved* TakenUp(Walk& walk) const;
  /// The inherited commands that no step has come back to.
  std::vector<std::string> AbandonedCommands() const;

  // What the runner tells it.

  /// Asks for a report if one is needed now, or for a call at the time when one may be.
  void Review();
  void NoteReviewTime();
  void Leave();
  void NoteStop();
  /// Adds progress to a report that has its log.
  void Fill(Report& report);
  void Confirm(int sequence);
  /// No more reports may be taken, but for the last.
  bool is_parting() const { return is_parting_; }
  bool can_be_left() const;
  /// After the last report: what to call once that is confirmed.
  Releases TakeReleases();

 private:
  class Resting;
  struct Sent {
    int sequence = 0;
    bool is_at_rest = false;
    std::map<int64_t, Rest::Saved> rests;
    Releases releases;
  };

  bool is_calm() const { return acting_ == 0 && !stop_.cancelled(); }
  bool is_ready_to_part() const;
  bool has_ripe_rest() const;
  bool must_write(Block::Reach reach) const;
  bool needs_state(const Report& report) const;
  void EndRest(Resting& rest);
  Progress MakeProgress(Progress::Kind kind);
  void AddCursor(Progress& progress, Sent& sent);
  void FillLast(Report& report);
  int entry() const;

  const Launch& launch_;
  const Surroundings& surroundings_;
  RunReporter& reporter_;
  RunVariables& variables_;
  const io::Cancellation& stop_;
  Walk root_;

  /// By number, and so the oldest first.
  std::map<int64_t, Resting*> rests_;
  std::map<int64_t, Rest::Saved> inherited_rests_;
  int64_t last_rest_ = 0;
  /// Of rests that have ended, and that the latest progress still names.
  Releases releases_;
  std::vector<Sent> unconfirmed_;
  io::WaitQueue waiters_;

  /// Steps that are in doubt, and steps that stand still for Leave.
  int acting_ = 0;
  int held_ = 0;
  int turns_since_leave_ = 0;
  /// Of the latest progress that was sent; unset if there is none.
  std::optional<Progress::Kind> kind_;
  /// The report that holds the latest state, and the latest that is known to be stored.
  int state_sequence_ = -1;
  int confirmed_sequence_ = -1;
  Steady::time_point next_tail_at_;
  /// The run has moved since that state; a step waits for the next one.
  bool is_stale_ = true;
  bool is_state_due_ = false;
  /// The store has it at rest, whichever of the unconfirmed reports get there.
  bool is_surely_at_rest_ = false;
  bool is_review_set_ = false;
  bool is_leaving_ = false;
  bool is_parting_ = false;
  bool is_nothing_done_ = false;
  bool hands_on_ = false;
};

/// The keeper's side of a Rest.
class ProgressKeeper::Resting : public Rest {
 public:
  Resting(ProgressKeeper& keeper, Walk& walk, std::unique_ptr<Options> options)
      : keeper(keeper), walk(walk), options(std::move(options)) {}
  ~Resting() override { keeper.EndRest(*this); }

  ProgressKeeper& keeper;
  Walk& walk;
  std::unique_ptr<Options> options;
  int64_t number = 0;
  Steady::time_point ripe_at;
  /// Whether progress that names it has been sent.
  bool is_named = false;
};

}  // namespace cronwright::runner
