#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/hooks.h"
#include "engine/local_runs.h"
#include "engine/project_version.h"
#include "model/executor.h"
#include "scheduler/scheduler.h"
#include "store/ledger.h"
#include "store/replicas.h"

namespace cronwright::engine {

/// One project on one replica. As leader it claims the ticks; as any replica it runs some of them.
///
/// After any failure of the store it forgets what it was scheduling, and starts again from what
/// the store holds. A reload, a takeover and a lost reply all take that one way.
class ServedProject {
 public:
  /// What it refers to outlives the project.
  struct Host {
    store::Database& database;
    Executor& executor;
    const Hooks& hooks;
    const store::Replica& self;
    size_t first_batch;
  };

  ServedProject(std::string name, const Host& host);

  /// Catches up with what others have done to the project, and leads it if nobody else does.
  Status Sync(const store::StoredProject& stored, std::span<const store::Replica> replicas);

  /// Records what has ended, and claims and starts what is due.
  Status Advance();

  /// See Engine::ClaimAhead.
  Status ClaimAhead();

  /// Starts runs that the leader has put on offer.
  Status TakeOffers();

  /// The next Sync leads afresh, if it may.
  void ForgetSchedule() { scheduler_.reset(); }
  /// The next Advance commits even if nothing has changed.
  void Checkpoint() { committed_at_ = absl::InfinitePast(); }
  void NoteDowntime();

  bool leading() const { return scheduler_ != nullptr; }
  /// Whether it waits for the leader to go.
  bool standing_by() const { return ready_ && !leading(); }
  bool loading() const { return version_.loading(); }
  Time NextDue() const { return scheduler_ ? scheduler_->NextDue() : absl::InfiniteFuture(); }
  ProjectVersion& version() { return version_; }
  LocalRuns& runs() { return runs_; }
  const LocalRuns& runs() const { return runs_; }

 private:
  bool MayLead(const store::StoredProject& stored, std::span<const store::Replica> replicas) const;
  Status Lead(const store::StoredProject& stored);
  Status ReadNotices();
  Status RecordEnds();
  Status Decide(size_t max_ticks, Time not_before = absl::InfinitePast());
  bool ShareOut(const scheduler::Decisions& decisions);
  Status StopRun(const scheduler::Stop& stop);
  Launch Begin(const Record& record, const Flow* flow, const Entry* entry,
               std::optional<Time> last_success);

  const std::string name_;
  const Host host_;
  ProjectVersion version_;
  std::shared_ptr<const Secrets> secrets_;
  int64_t revision_ = -1;
  /// It is deployed, loaded, and one of those that this replica serves.
  bool ready_ = false;
  LocalRuns runs_;

  store::Fence fence_;
  std::unique_ptr<scheduler::Scheduler> scheduler_;
  /// Those that the scheduler has seen, until a commit deletes them.
  std::vector<store::Notice> notices_;
  /// Kept until its alert is committed.
  std::string clock_news_;
  Time committed_at_;
  /// How many replicas share the runs, and whose turn is next.
  size_t sharers_ = 1;
  size_t turn_ = 0;
  /// When the decisions that are being carried out were made.
  std::chrono::steady_clock::time_point decided_;
};

}  // namespace cronwright::engine
