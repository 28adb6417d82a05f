// How a scheduler takes up a project from what the store holds.

#include <algorithm>

#include "schedule/zone_history.h"
#include "scheduler/scheduler.h"
#include "scheduler/wording.h"

namespace cronwright::scheduler {
namespace {

// Sorts, and joins those that overlap.
void Normalise(std::vector<Span>& spans) {
  std::ranges::sort(spans, {}, &Span::from);
  std::vector<Span> joined;
  for (const Span& span : spans) {
    if (joined.empty() || span.from > joined.back().until) joined.push_back(span);
    joined.back().until = std::max(joined.back().until, span.until);
  }
  spans = std::move(joined);
}

}  // namespace

Scheduler::Scheduler(std::shared_ptr<const Project> project, ProjectState state,
                     const Takeover& takeover)
    : project_(std::move(project)),
      version_(state.version),
      accounted_through_(state.accounted_through),
      serving_since_(takeover.serving_since),
      made_at_(takeover.now),
      follows_copy_(takeover.last_copied_run.has_value()),
      placement_(takeover.placement),
      admission_(*project_, decisions_),
      follows_other_projects_(std::ranges::any_of(state.followed,
                                                  [this](const FollowedFlow& flow) {
                                                    return ProjectPartOf(flow.full_name) !=
                                                           project_->name;
                                                  })),
      followers_(std::move(state.followed), state.following_projects, decisions_) {
  flows_by_id_.reserve(state.flows.size());
  for (StoredFlow& stored : state.flows) {
    FlowState& flow = flows_.emplace_back();
    flow.definition = project_->FindFlow(stored.name);
    flow.stored = std::move(stored);
    flows_by_id_[flow.stored.id] = &flow;
    flow.is_followed = followers_.IsFollowed(flow.stored);
    incidents_.announcer().Meet(flow);
    WatchOverdue(flow);
    if (flow.policy().runs_on || flow.stored.health.Find(FlowProblem::Cause::kUnplaced)) {
      labelled_flows_.push_back(&flow);
      review_placement_at_ = absl::InfinitePast();
    }
  }
  source_positions_.reserve(state.sources.size());
  for (const SourcePlace& source : state.sources) {
    source_positions_[source.id] = source.position;
    if (source.position == 0) flows_by_id_.at(source.flow_id)->first_source = source.id;
  }
  RecallRemovedFlows();
  for (const Record& failed : takeover.failed_tries) KeepFailedTry(failed);
  SetPauses(std::move(state.pauses));
  AddTracks(std::move(state.periods), state.claims);
  NoteInheritedPeriods();
  AdoptOpenRecords(std::move(state.open), takeover);
  ResumeWatching();
}

void Scheduler::ResumeWatching() {
  for (const auto& [id, job] : open_) {
    if (job->phase != Job::Phase::kActive) continue;
    if (job->record.kind == RunKind::kAlert) deliveries_.Add(job);
    slow_runs_.Watch(*job->flow, job->record.started_at.value_or(made_at_));
  }
  for (FlowState& flow : flows_) ForgetLostSources(flow);
}

void Scheduler::AddTracks(std::vector<Period> periods, const std::vector<Claim>& claims) {
  open_periods_.reserve(periods.size());
  for (Period& period : periods) {
    Track& track = tracks_.emplace_back(Track{.period = std::move(period)});
    track.flow = flows_by_id_.at(track.period.flow_id);
    if (track.period.span.is_open()) open_periods_[track.period.entry_id] = &track.period;
  }
  absl::flat_hash_map<EntryId, std::vector<Span>> claimed;
  for (const Claim& claim : claims) claimed[claim.entry_id].push_back(claim.span);
  for (auto& [entry_id, spans] : claimed) Normalise(spans);

  for (Track& track : tracks_) {
    const EntryId entry_id = track.period.entry_id;
    track.source_id = track.period.source_id;
    if (const auto open = open_periods_.find(entry_id); open != open_periods_.end()) {
      // A schedule that stays loses no tick, even if it has passed to another source.
      if (!source_positions_.contains(track.source_id)) track.source_id = open->second->source_id;
      // The stored timetable holds even where this server's environment would give another.
      track.entry = EntryFor(*track.flow, entry_id, track.source_id);
    }
    if (auto spans = claimed.find(entry_id); spans != claimed.end()) track.claimed = spans->second;
    track.cursor = std::max({accounted_through_, track.period.span.from,
                             track.flow->stored.pruned_through.value_or(absl::InfinitePast())});
    Arm(track);
  }
}

void Scheduler::AdoptOpenRecords(std::vector<Record> records, const Takeover& takeover) {
  std::vector<JobPtr> left_by_downtime;
  for (Record& record : records) {
    const JobPtr job = MakeJob(std::move(record));
    Record& held = job->record;
    open_.emplace(held.id, job);
    if (held.status == RunStatus::kRunning) {
      const auto orphan = std::ranges::lower_bound(takeover.orphans, held.id, {}, &Orphan::id);
      if (orphan == takeover.orphans.end() || orphan->id != held.id ||
          orphan->IsHeld(takeover.now)) {
        admission_.Adopt(job);
        continue;
      }
      held.End(orphan->cancel_reason ? RunStatus::kCancelled : RunStatus::kInterrupted,
               takeover.now, orphan->cancel_reason.value_or(OrphanedReason(*orphan)));
      decisions_.Change(job);
      FollowUp(job, /*orphaned=*/!orphan->cancel_reason);
    } else if (held.id <= takeover.last_copied_run) {
      decisions_.Close(job, RunStatus::kMissed, kCopiedReason);
      incidents_.Missed(*job->flow, held, takeover.now);
    } else if ((job->is_live() || held.kind == RunKind::kCatchUp) && takeover.is_new_leader &&
               accounted_through_ < serving_since_ && job->flow->definition &&
               held.following.empty() && !held.is_added() &&
               held.ready_at.value_or(held.scheduled_at) <= serving_since_) {
      left_by_downtime.push_back(job);
    } else {
      Queue(job, takeover.now);
    }
  }
  CatchUpQueued(std::move(left_by_downtime), takeover.now);
}

// Ticks that were only queued share their entry's `window` and `max` with the downtime's own
// ticks, which are newer.
void Scheduler::CatchUpQueued(std::vector<JobPtr> jobs, Time now) {
  if (jobs.empty()) return;
  absl::flat_hash_map<EntryId, int64_t> newer_ticks;
  for (const Track& track : tracks_) {
    newer_ticks[track.period.entry_id] += track.period.timetable.Count(
        track.cursor, std::max(track.cursor, std::min(serving_since_, track.period.span.until)));
  }
  std::ranges::sort(jobs, std::greater(),
                    [](const JobPtr& job) { return job->record.scheduled_at; });
  for (const JobPtr& job : jobs) {
    const bool is_deployed = job->entry && open_periods_.contains(job->record.entry_id);
    const CatchUp catch_up = is_deployed ? job->entry->catch_up : CatchUp{.max = 0};
    const bool inside_window = job->record.scheduled_at > now - catch_up.window;
    const RareText waited_for =
        WaitsForReplica(job->record) ? std::exchange(job->record.waiting_for, {}) : "";
    if (inside_window && ++newer_ticks[job->record.entry_id] <= catch_up.max) {
      StartCatchUp(job, now);
      continue;
    }
    job->record.kind = RunKind::kTick;
    std::string reason = kRemovedReason;
    if (is_deployed && !waited_for.empty()) {
      reason = UnplacedReason(waited_for, catch_up, inside_window);
    } else if (is_deployed) {
      reason = MissedReason({accounted_through_, now}, CurrentZoneOf(job->entry->timetable),
                            catch_up, inside_window);
    }
    decisions_.Close(job, RunStatus::kMissed, std::move(reason));
    incidents_.Missed(*job->flow, job->record, now);
  }
}

}  // namespace cronwright::scheduler
