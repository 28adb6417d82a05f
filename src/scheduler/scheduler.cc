#include "scheduler/scheduler.h"

#include <algorithm>

#include "base/instants.h"
#include "base/invariant.h"
#include "scheduler/wording.h"

namespace cronwright::scheduler {
namespace {

using Phase = Job::Phase;

// The engine commits more often than this, so a longer silence is an outage.
constexpr Duration kMinOutage = absl::Seconds(90);

// A run that brings its server down must not do so for ever.
constexpr int kMaxReruns = 5;

// How soon a flow is looked at again whose catch-up may yet end its being overdue.
constexpr Duration kOverdueRecheck = absl::Minutes(1);

// Whether it is a retry that would wait far longer than any does. An alert is tried for a day.
bool IsPutOffByWrongClock(const Job& job, Time now) {
  const Record& record = job.record;
  if (record.attempt == 1 || !record.ready_at) return false;
  const Duration longest_delay =
      std::max(job.flow->policy().retry.DelayAfter(record.try_number),
               record.kind == RunKind::kAlert ? absl::Hours(24) : absl::ZeroDuration());
  return IsFarAhead(*record.ready_at, now + longest_delay);
}

}  // namespace

// Null if the flow has no source, or that one is gone.
const Entry* Scheduler::EntryFor(const FlowState& flow, EntryId entry, SourceId source) const {
  if (!flow.definition) return nullptr;
  // It runs as a manual run does.
  if (entry > kAddedIds) return flow.definition->FirstEntry();
  const auto position = source_positions_.find(source);
  if (source != 0 && position == source_positions_.end()) return nullptr;
  const auto open = open_periods_.find(entry);
  if (source == 0 && entry != 0 && open == open_periods_.end()) return nullptr;
  return flow.definition->EntryFor(
      open != open_periods_.end() ? std::string_view(open->second->key) : std::string_view(),
      source != 0 ? std::optional(position->second) : std::nullopt);
}

JobPtr Scheduler::MakeJob(Record record) {
  auto job = std::make_shared<Job>();
  job->flow = flows_by_id_.at(record.flow_id);
  if (record.entry_id == 0 && record.source_id == 0) record.source_id = job->flow->first_source;
  job->entry = EntryFor(*job->flow, record.entry_id, record.source_id);
  job->record = std::move(record);
  return job;
}

void Scheduler::Queue(const JobPtr& job, Time now) {
  Record& record = job->record;
  if (AwaitFollowed(job, now) || HoldBack(job, now)) return;
  if (!job->flow->definition) return CancelRemoved(job, "the flow is no longer deployed", now);
  if (job->has_lost_source()) return CancelRemoved(job, "its source is no longer deployed", now);
  // A wrong clock made this record. A tick cannot move, but any other run is simply due now.
  if (IsFarAhead(record.scheduled_at, now)) {
    if (record.entry_id != 0) return decisions_.Close(job, RunStatus::kCancelled, kSetBackReason);
    record.scheduled_at = WholeSecond(now);
    decisions_.Change(job);
  }
  if (IsPutOffByWrongClock(*job, now)) record.ready_at = now;
  if (record.kind == RunKind::kAlert) return deliveries_.Add(job);
  // Never before the instant, even if the clock has stepped back since it was claimed.
  const Time ready_at =
      std::max(record.scheduled_at, record.ready_at.value_or(record.scheduled_at));
  if (ready_at > now) {
    job->phase = Phase::kDelayed;
    delayed_.emplace(ready_at, job);
  } else if (!AwaitReplica(job, now)) {
    admission_.Enqueue(job);
  }
  if (record.is_added()) ++job->flow->ExpectAdded().delayed;
}

bool Scheduler::Finish(RunId id, const Outcome& outcome) {
  const auto found = open_.find(id);
  if (found == open_.end() || !found->second->record.started_at ||
      found->second->record.replica != placement_.self)
    return false;
  const JobPtr job = std::move(found->second);
  open_.erase(found);
  job->record.End(outcome.status, *job->record.started_at + outcome.elapsed, outcome.reason.str());
  job->record.waited = outcome.waited;
  if (!outcome.user.empty()) job->record.initiator = outcome.user;
  decisions_.Change(job);
  admission_.Release(job);
  placement_.Relieve(placement_.self);
  FollowUp(job, /*orphaned=*/false);
  return true;
}

void Scheduler::Observe(Record record, Time now) {
  // It may belong to a version that this scheduler is about to make way for.
  if (!flows_by_id_.contains(record.flow_id)) return;
  const auto known = open_.find(record.id);
  if (IsOpen(record.status)) {
    if (known != open_.end() || record.status != RunStatus::kQueued) return;
    const JobPtr job = MakeJob(std::move(record));
    open_.emplace(job->record.id, job);
    return Queue(job, now);
  }
  if (known != open_.end()) {
    // One that was cancelled as it waited for a replica may have been the last.
    if (known->second->phase == Phase::kUnplaced) review_placement_at_ = absl::InfinitePast();
    if (record.replica != placement_.self) placement_.Relieve(record.replica);
    admission_.Release(known->second);
    open_.erase(known);
  }
  FollowUp(MakeJob(std::move(record)), /*orphaned=*/false);
}

void Scheduler::FollowUp(const JobPtr& job, bool orphaned) {
  const Record& record = job->record;
  FlowState& flow = *job->flow;
  const FlowPolicy& policy = flow.policy();
  if (record.kind == RunKind::kAlert) {
    if (record.status == RunStatus::kSucceeded) incidents_.Ended(flow, record);
    return deliveries_.Ended(*job);
  }
  incidents_.Stopped(flow, record);
  const bool failed = record.status == RunStatus::kFailed || record.status == RunStatus::kTimedOut;
  const bool retry = failed && record.try_number < policy.retry.attempts;
  const bool rerun = record.status == RunStatus::kInterrupted &&
                     policy.on_interrupt != OnInterrupt::kRecord &&
                     record.attempt - record.try_number < kMaxReruns;
  const bool goes_on = (retry || rerun) && (flow.definition ? !job->has_lost_source()
                                                            : flow.IsAwaited(*record.finished_at));
  followers_.NoteEnd(*job, /*is_settled=*/!goes_on);
  if (goes_on) {
    Record next = record.NextAttempt();
    // It keeps its place behind live ticks, and in its backfill.
    if (record.kind == RunKind::kBackfill) next.kind = record.kind;
    next.try_number = record.try_number + (retry ? 1 : 0);
    if (retry) next.ready_at = record.finished_at;
    const bool resumes = retry ? policy.retry.resumes : policy.on_interrupt == OnInterrupt::kResume;
    if (resumes) next.resumes = record.id;
    next_attempts_.emplace_back(MakeJob(std::move(next)),
                                policy.retry.DelayAfter(record.try_number));
    if (retry && !flow.definition) KeepFailedTry(record);
    if (retry) return;
  }
  orphaned ? incidents_.Orphaned(flow, record) : incidents_.Ended(flow, record);
  if (record.status != RunStatus::kSucceeded) return ForgetLostSources(flow);
  WatchOverdue(flow);
  // Its other runs may now have less time.
  for (const JobPtr& other : flow.holders) {
    slow_runs_.Watch(flow, other->record.started_at.value_or(*record.finished_at));
  }
  if (flow.added && flow.busy > 0) slow_runs_.Watch(flow, *record.finished_at);
}

void Scheduler::QueueNextAttempts(Time now) {
  for (const auto& [job, delay] : std::exchange(next_attempts_, {})) {
    // The attempt before may have begun by a clock that has been set back since.
    Record& record = job->record;
    if (record.ready_at) record.ready_at = std::min(*record.ready_at, now) + delay;
    decisions_.Change(job);
    Queue(job, now);
  }
}

void Scheduler::NoteClockCorrected(const std::string& reason) {
  for (FlowState& flow : flows_) {
    if (flow.definition && !flow.definition->entries.empty())
      incidents_.ClockCorrected(flow, reason, made_at_);
  }
}

void Scheduler::Hold() {
  held_ = true;
  admission_.Hold();
}

void Scheduler::WatchOverdue(FlowState& flow) {
  const std::optional<Time> at = flow.stored.earliest_overdue_at();
  if (at && !std::exchange(flow.watched, true)) overdue_checks_.emplace(*at, &flow);
}

void Scheduler::FireTimers(Time now) {
  std::vector<JobPtr> slept_through;
  while (!delayed_.empty() && delayed_.begin()->first <= now) {
    const JobPtr job = std::move(delayed_.extract(delayed_.begin()).mapped());
    if (job->record.is_added()) --job->flow->added->delayed;
    if (job->phase != Phase::kDelayed) continue;
    if (!job->is_live() || job->record.is_added()) {
      if (!AwaitReplica(job, now)) admission_.Enqueue(job);
    } else if (job->record.ready_at.value_or(now) <=
               std::max(serving_since_, now - kMaxLiveLateness)) {
      job->phase = Phase::kDone;
      slept_through.push_back(job);
    } else {
      OfferLive(job, nullptr, now);
    }
  }
  CatchUpQueued(std::move(slept_through), now);
  admission_.Dispatch();

  while (!overdue_checks_.empty() && overdue_checks_.begin()->first <= now) {
    FlowState& flow = *overdue_checks_.extract(overdue_checks_.begin()).mapped();
    const bool catching_up = std::ranges::any_of(flow.holders, [&](const JobPtr& job) {
      return job->record.kind == RunKind::kCatchUp && now - serving_since_ < kOverdueRecheck;
    });
    const Time at = OverdueAt(flow, now).value_or(absl::InfiniteFuture());
    if (at > now || catching_up) {
      overdue_checks_.emplace(at > now ? at : serving_since_ + kOverdueRecheck, &flow);
    } else if (flow.is_behind_reported) {
      // One cause makes one alert.
      overdue_checks_.emplace(now + kOverdueRecheck, &flow);
    } else {
      flow.watched = false;
      incidents_.Overdue(flow, now);
    }
  }
}

void Scheduler::RaiseAlerts(Time now) {
  for (Announcer::Alert& alert : incidents_.TakeAlerts()) {
    deliveries_.Add(MakeJob({.flow_id = alert.channel->stored.id,
                             .kind = RunKind::kAlert,
                             .scheduled_at = WholeSecond(now),
                             .input = std::move(alert.input)}));
  }
  deliveries_.Dispatch(now, held_);
}

Decisions Scheduler::Advance(Time now, size_t max_ticks) {
  NoteGap(now);
  // It has not been called for so long that it was not merely behind.
  if (behind_ && now - behind_->until > kMaxLiveLateness) behind_.reset();
  const bool was_behind = behind_.has_value();
  if (!held_) {
    ReviewHolds(now);
    ReviewPlacement(now);
    // Those who have waited go before the ticks that are new.
    admission_.Dispatch();
    FireDue(now, defers_ticks_ ? 0 : max_ticks);
    FireTimers(now);
    FireAdded(now);
    slow_runs_.Check(open_, now);
  }
  Time through = due_.empty() ? now : std::min(now, JustBefore(due_.begin()->first));
  // Ticks of added schedules that fall due in a stop are of the downtime, and not merely waiting.
  if (held_) through = std::min(through, JustBefore(backlog_.earliest()));
  if (through - accounted_through_ > kMinOutage && !was_behind) {
    decisions_.changes.outage = Span{accounted_through_, through};
  }
  accounted_through_ = std::max(accounted_through_, through);
  QueueNextAttempts(now);
  SettleFollowers(now);
  RaiseAlerts(now);
  admission_.Dispatch();

  decisions_.changes.accounted_through = accounted_through_;
  for (const JobPtr& job : admission_.TakeAdmitted()) Place(job, now);
  RecordWaits();
  // Followers would never hear of a tick that was closed after SettleFollowers.
  INVARIANT(decisions_.closed.empty());
  for (const JobPtr& job : decisions_.jobs) job->changed = false;
  for (const StoredFlow* flow : decisions_.changes.flows) flows_by_id_[flow->id]->changed = false;
  return std::exchange(decisions_, {});
}

Decisions Scheduler::WindUp(Time now) {
  INVARIANT(open_periods_.empty());
  // After a step back of the clock, the periods end later than now.
  for (const Track& track : tracks_) now = std::max(now, track.period.span.until);
  serving_since_ = now;
  const Time mark = accounted_through_;
  Decisions decisions = Advance(now);
  if (!tracks_.empty()) return decisions;
  // With no schedule left, the time since was no outage. Nor may it pass for served, or what is
  // pruned after a jump of the clock would silence the flows when they come back.
  decisions.changes.outage.reset();
  if (IsFarAhead(now, mark)) decisions.changes.accounted_through = mark;
  return decisions;
}

void Scheduler::Committed(const Decisions& decisions, std::span<const size_t> refused) {
  for (size_t position : refused) admission_.Release(decisions.jobs[position]);
  for (const JobPtr& job : decisions.jobs) {
    INVARIANT(job->record.id != 0);
    if (job->phase == Phase::kDone) {
      open_.erase(job->record.id);
    } else {
      open_.emplace(job->record.id, job);
    }
  }
}

Time Scheduler::NextDue() const {
  Time next = absl::InfiniteFuture();
  if (held_) return next;
  if (admission_.has_work() || !unrecorded_waits_.empty() || !AskForFailing().empty())
    return absl::InfinitePast();
  next = std::min({review_holds_at_, review_placement_at_, followers_.NextDue(),
                   deliveries_.NextDue(), slow_runs_.NextDue(), backlog_.NextDue()});
  if (!due_.empty() && !defers_ticks_) next = std::min(next, due_.begin()->first);
  if (!delayed_.empty()) next = std::min(next, delayed_.begin()->first);
  if (!overdue_checks_.empty()) next = std::min(next, overdue_checks_.begin()->first);
  return next;
}

}  // namespace cronwright::scheduler
