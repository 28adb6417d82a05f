#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "model/executor.h"
#include "model/orphan.h"
#include "model/project.h"
#include "model/project_state.h"
#include "scheduler/added_ticks.h"
#include "scheduler/admission.h"
#include "scheduler/backlog.h"
#include "scheduler/deliveries.h"
#include "scheduler/downtime.h"
#include "scheduler/followers.h"
#include "scheduler/incidents.h"
#include "scheduler/job.h"
#include "scheduler/placement.h"
#include "scheduler/slow_runs.h"

namespace cronwright::scheduler {

struct Takeover {
  Time now;
  /// Since when some process has served the project without a break.
  Time serving_since;
  /// False if the same process scheduled it until just now, as across a reload.
  bool is_new_leader = true;
  /// By id, and of any project. Those that are no longer held are ended.
  std::span<const Orphan> orphans;
  /// Set for the first server of a copy whose original was being served: the last record that was
  /// copied. The original may have run what was queued then and what fell due since, so none of it
  /// starts here.
  std::optional<RunId> last_copied_run;
  Placement placement;
  /// At least the tries before those queued retries whose flow or source is gone.
  std::vector<Record> failed_tries;
};

/// Decides what becomes of every tick of one project. It has no clock and does no I/O: time and
/// events go in, decisions come out. For one thread.
///
/// After any events call Advance, commit what it returns, and pass that to Committed. If the commit
/// fails, throw the scheduler away and make another from the store.
class Scheduler {
 public:
  Scheduler(std::shared_ptr<const Project> project, ProjectState state, const Takeover& takeover);
  Scheduler(const Scheduler&) = delete;

  /// A run that this scheduler started, or found running on its replica, has ended.
  /// Returns false for any other.
  bool Finish(RunId id, const Outcome& outcome);

  /// Someone else has written this record: queued it, cancelled it or finished it.
  void Observe(Record record, Time now);

  /// News of ticks that this project's follow in another.
  void Observe(TickNotice notice) { followers_.Observe(std::move(notice)); }
  /// Whether any of its flows follows one of another project.
  bool follows_other_projects() const { return follows_other_projects_; }
  /// The followed ticks about which it needs to be told. Ask and answer between a commit and the
  /// next Advance, with no event between the two.
  bool has_questions() { return followers_.watches().has_questions(); }
  void AddQuestions(std::vector<TickKey>& questions) {
    followers_.watches().AddQuestions(questions);
  }
  void Answer(const TickStates& answers, Time now) { followers_.watches().Answer(answers, now); }

  /// Added schedules. Between a commit and the next Advance, bring it the news since its revision,
  /// then the sums that it asks for, and then the schedules that are due.
  int64_t schedule_revision() const { return schedule_revision_; }
  void Observe(ScheduleNews news);
  const std::set<FlowId>& AskForFailing() const { return incidents_.added_failures().questions(); }
  void Answer(const FailingSchedules& failing) {
    incidents_.added_failures().Answer(*flows_by_id_.at(failing.flow_id), failing);
  }
  void AskForDue(Time now, size_t batch, size_t ending, std::vector<DueQuestion>& questions);
  bool has_backlog() const { return backlog_.has_overdue(); }
  void Answer(DuePage page) { backlog_.Answer(std::move(page)); }

  void SetPlacement(const Placement& placement);
  /// Whether a run that is still on offer should be recalled, to go elsewhere or to wait.
  bool WantsBack(RunId offer, Time now) const;
  /// The store has done so.
  void NoteRecalled(RunId offer);

  void SetPauses(std::vector<Pause> pauses);
  void NoteDowntimeUntil(Time time) { serving_since_ = time; }
  void NoteClockCorrected(const std::string& reason);

  /// Whether Advance would look for slow runs. If so, first tell it what the store has of them.
  bool WantsRunClocks(Time now) const {
    return !held_ && !open_.empty() && slow_runs_.NextDue() <= now;
  }
  void SetRunClocks(std::vector<RunClock> clocks) { slow_runs_.SetClocks(std::move(clocks)); }

  /// From now on nothing falls due or starts, but ends are still accounted for.
  void Hold();

  /// While set, the ticks of deployed schedules stay unclaimed, and all else goes on. They then
  /// come in their order: live if under a minute late, and else as `catchUp` says.
  void DeferTicks(bool defers) { defers_ticks_ = defers; }

  /// Handles what is due by `now`, but leaves live ticks past `max_ticks` for the next call, so
  /// that the first of a burst can start before the last is claimed.
  Decisions Advance(Time now, size_t max_ticks = std::numeric_limits<size_t>::max());

  /// In place of Advance for a project that is undeployed: accounts for the ticks that are left.
  Decisions WindUp(Time now);

  /// `refused` has the positions of the records that the store would not take.
  void Committed(const Decisions& decisions, std::span<const size_t> refused);

  /// When Advance next has something to do, unless an event comes first.
  Time NextDue() const;
  /// Of deployed schedules, if that is their next instant.
  size_t CountTicksAt(Time instant) const {
    return !due_.empty() && due_.begin()->first == instant ? due_.begin()->second.size() : 0;
  }
  /// Only the store can count those of added schedules.
  void ListLanesDueAt(Time instant, std::vector<DueQuestion>& lanes) const {
    backlog_.ListLanesDueAt(instant, lanes);
  }

  /// Whether the clock has stepped back so far that a run could start early, or the schedule would
  /// fall silent. Then make another scheduler rather than call Advance.
  bool IsAheadOf(Time now) const {
    return now < admission_.latest_instant() ||
           IsFarAhead(std::max(accounted_through_, made_at_), now);
  }

 private:
  /// The coming ticks of one period.
  struct Track {
    Period period;
    FlowState* flow = nullptr;
    /// Null if the entry is no longer deployed.
    const Entry* entry = nullptr;
    SourceId source_id = 0;
    /// Ticks up to here are accounted for.
    Time cursor;
    std::vector<Span> claimed;
    /// The record of the latest tick if that was skipped, which the next may lengthen.
    JobPtr skipped;
  };

  /// The entry, the instant, the chain and the attempt.
  using TryKey = std::tuple<EntryId, Time, RunId, int>;

  // In scheduler_removals.cc.
  void RecallRemovedFlows();
  void ForgetLostSources(FlowState& flow) const;
  void KeepFailedTry(const Record& failed);
  void CancelRemoved(const JobPtr& job, const char* reason, Time now);

  // In scheduler_takeover.cc.
  void AddTracks(std::vector<Period> periods, const std::vector<Claim>& claims);
  void AdoptOpenRecords(std::vector<Record> records, const Takeover& takeover);
  void CatchUpQueued(std::vector<JobPtr> jobs, Time now);
  void ResumeWatching();

  // In scheduler_holds.cc.
  bool HoldBack(const JobPtr& job, Time now);
  void SayWaitingFor(const JobPtr& job, std::string_view what);
  void ReviewHolds(Time now);
  void RecordWaits();

  // In scheduler_placement.cc.
  const Labels* LabelsFor(const Job& job, ReplicaId except) const;
  void Place(const JobPtr& job, Time now);
  bool AwaitReplica(const JobPtr& job, Time now);
  void ReviewPlacement(Time now);
  void EndWaitsForReplicas(const std::vector<JobPtr>& jobs, Time now);
  void MissOldTicks(std::vector<JobPtr>& waiting, Time now);
  void ShowLackOfReplica(FlowState& flow, std::vector<JobPtr>& waiting, Time now);

  // In scheduler_followers.cc.
  bool AwaitFollowed(const JobPtr& job, Time now);
  void EndWait(Followers::Verdict& verdict, Track* track, Time now);
  void SettleFollowers(Time now);
  bool IsRepeat(const Track& track, Time tick) const;
  void NoteInheritedPeriods();

  // In scheduler_added.cc.
  void NoteGap(Time now);
  void FireAdded(Time now);
  bool RecordAdded(DueSchedule& due, std::span<AddedTicks> ticks, ScheduleMark& mark, Time now);
  void StartAdded(const JobPtr& job, const AddedSchedule& schedule, AddedTicks& tick, Time now);

  // In scheduler_ticks.cc.
  void Arm(Track& track);
  void FireDue(Time now, size_t max_ticks);
  size_t Fire(Track& track, Time tick, Time now);
  bool IsOverloadedAt(Time tick) const;
  size_t AccountForDowntime(Track& track, Time tick, Time until, Time now);
  void StartCatchUp(const JobPtr& job, Time now);
  void OfferLive(const JobPtr& job, Track* track, Time now);
  void Skip(const JobPtr& job, Track* track, std::string reason);

  const Entry* EntryFor(const FlowState& flow, EntryId entry, SourceId source) const;
  JobPtr MakeJob(Record record);
  void Queue(const JobPtr& job, Time now);
  void FollowUp(const JobPtr& job, bool orphaned);
  void QueueNextAttempts(Time now);
  void WatchOverdue(FlowState& flow);
  void FireTimers(Time now);
  void RaiseAlerts(Time now);

  std::shared_ptr<const Project> project_;
  int64_t version_;
  Time accounted_through_;
  Time serving_since_;
  Time made_at_;
  /// Whether the downtime before that may have been served in the original of this store.
  bool follows_copy_;
  bool held_ = false;
  bool defers_ticks_ = false;
  /// While due ticks are left from one Advance to the next: from the first of them, which was live
  /// then, to the latest Advance. A tick in there is late from overload, and not from downtime.
  std::optional<Span> behind_;
  Placement placement_;

  Decisions decisions_;
  Admission admission_;
  Incidents incidents_{*project_, decisions_};
  SlowRuns slow_runs_{incidents_};
  const bool follows_other_projects_;
  Followers followers_;
  Backlog backlog_{accounted_through_};
  int64_t schedule_revision_ = 0;
  std::vector<ScheduleGap> gaps_;
  Time gaps_noted_through_ = absl::InfinitePast();

  std::deque<FlowState> flows_;
  absl::flat_hash_map<FlowId, FlowState*> flows_by_id_;
  Deliveries deliveries_{decisions_, admission_, flows_by_id_};
  /// The open period of each entry that is deployed.
  absl::flat_hash_map<EntryId, const Period*> open_periods_;
  /// For Flow::EntryFor, of each source that is deployed.
  absl::flat_hash_map<SourceId, int> source_positions_;
  std::deque<Track> tracks_;
  absl::btree_map<RunId, JobPtr> open_;

  /// Many ticks share an instant, so tracks wait in one list for each.
  std::map<Time, std::deque<Track*>> due_;
  std::multimap<Time, JobPtr> delayed_;
  /// When a pause next begins or ends, or a removed flow is given up.
  Time review_holds_at_ = absl::InfiniteFuture();
  /// Those that have `runsOn`, or the problem of one that they had.
  std::vector<FlowState*> labelled_flows_;
  Time review_placement_at_ = absl::InfiniteFuture();
  /// Their `waiting_for` has changed, and the store has yet to learn that.
  std::deque<JobPtr> unrecorded_waits_;
  /// Ticks that have just begun to wait for other flows, and have no record yet.
  std::vector<std::pair<JobPtr, Track*>> fired_followers_;
  /// Of the flows that have several.
  absl::flat_hash_map<FlowId, std::vector<Period>> inherited_periods_;
  /// Retries and reruns, each with its delay, until Advance brings the time.
  std::vector<std::pair<JobPtr, Duration>> next_attempts_;
  /// As in Takeover, each under the TryKey of its retry.
  std::map<TryKey, Record> failed_tries_;
  /// At most one for each flow. It may be early, since successes do not move it.
  std::multimap<Time, FlowState*> overdue_checks_;
};

}  // namespace cronwright::scheduler
