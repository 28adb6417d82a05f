#include "scheduler/incidents.h"

#include <algorithm>

#include "base/instants.h"

namespace cronwright::scheduler {
namespace {

using Cause = FlowProblem::Cause;

constexpr int64_t kMaxOutagesKept = 20;

std::vector<schedule::Timetable> TimetablesOf(const FlowState& flow) {
  std::vector<schedule::Timetable> timetables;
  if (!flow.definition) return timetables;
  timetables.reserve(flow.definition->entries.size());
  for (const Entry& entry : flow.definition->entries) timetables.push_back(entry.timetable);
  return timetables;
}

// The position of the problem that `is_it` picks, which is added if there is none.
template <typename Predicate>
size_t FindOrAdd(FlowHealth& health, Cause cause, Time now, Predicate is_it) {
  std::vector<FlowProblem>& problems = health.problems;
  const size_t index =
      std::ranges::find_if(problems,
                           [&](const auto& one) { return one.cause == cause && is_it(one); }) -
      problems.begin();
  if (index == problems.size()) problems.push_back({.cause = cause, .since = now, .latest = now});
  return index;
}

size_t FindOrAdd(FlowHealth& health, Cause cause, Time now) {
  return FindOrAdd(health, cause, now, [](const FlowProblem&) { return true; });
}

void TakeIn(FlowProblem& problem, Time first, Time last, int64_t count) {
  problem.first_tick = std::min(problem.first_tick.value_or(first), first);
  problem.last_tick = std::max(problem.last_tick.value_or(last), last);
  problem.count += count;
}

// Only a success of that tick, of a later one, or of a manual run that was made since. The last
// releases no follower, and their ticks would then be missed after an alert that all is well.
bool Mends(const Record& success, const FlowProblem& failing, bool is_followed) {
  if (failing.source != 0 && failing.source != success.source_id) return false;
  if (success.entry_id != 0) return success.scheduled_at >= failing.last_tick;
  if (failing.is_lasting && is_followed) return false;
  return success.scheduled_at == failing.last_tick ||
         success.scheduled_at >= WholeSecond(failing.latest);
}

// The outage that this attempt is to make up a tick of; null if there is none.
FlowProblem* OutageOf(FlowHealth& health, const Record& record) {
  if (!record.makes_up_missed_tick) return nullptr;
  const Time tick = record.scheduled_at;
  for (FlowProblem& one : health.problems) {
    if (one.cause == Cause::kMissed && one.first_tick.value_or(tick) <= tick &&
        tick <= one.last_tick.value_or(one.latest)) {
      return &one;
    }
  }
  return nullptr;
}

// A late attempt at an old tick says nothing of whether the flow still runs.
Time EndAsIfOnTime(const FlowState& flow, const Record& record) {
  const bool is_late = record.kind == RunKind::kBackfill ||
                       (record.kind == RunKind::kRetry && !record.initiator.empty());
  const auto has_ticked_since = [&](const schedule::Timetable& timetable) {
    return timetable.Next(record.scheduled_at).value_or(absl::InfiniteFuture()) <=
           record.started_at;
  };
  if (is_late && record.started_at && std::ranges::any_of(TimetablesOf(flow), has_ticked_since)) {
    return record.scheduled_at + (*record.finished_at - *record.started_at);
  }
  return *record.finished_at;
}

// With many added schedules a flow may never be idle.
bool HasCaughtUp(const FlowState& flow, Duration since_drop) {
  if (flow.live_waiting > 0 || !flow.holders.empty()) return false;
  return !flow.added ||
         (flow.added->waiting.empty() && (flow.busy == 0 || since_drop > absl::Hours(1)));
}

// Ticks are missed one by one while no replica has their labels, and that is one outage.
bool IsInOutageOfReplica(FlowHealth& health) {
  const FlowProblem* unplaced = health.Find(Cause::kUnplaced);
  return unplaced && std::ranges::any_of(health.problems, [&](const FlowProblem& one) {
           return one.cause == Cause::kMissed && one.latest >= unplaced->since;
         });
}

void JoinOldestOutages(std::vector<FlowProblem>& problems) {
  if (std::ranges::count(problems, Cause::kMissed, &FlowProblem::cause) <= kMaxOutagesKept) return;
  const auto oldest = std::ranges::find(problems, Cause::kMissed, &FlowProblem::cause);
  FlowProblem& next =
      *std::ranges::find(oldest + 1, problems.end(), Cause::kMissed, &FlowProblem::cause);
  next.since = oldest->since;
  next.first_tick = std::min(next.first_tick, oldest->first_tick);
  next.count += oldest->count;
  next.is_lasting |= oldest->is_lasting;
  next.reason = "several earlier outages";
  problems.erase(oldest);
}

}  // namespace

std::optional<Time> OverdueAt(const FlowState& flow, Time now) {
  if (!flow.stored.MayBeOverdue(now)) return flow.stored.earliest_overdue_at();
  return OverdueAt(flow.stored, TimetablesOf(flow));
}

void Incidents::Stopped(FlowState& flow, const Record& record) {
  const size_t erased = std::erase_if(flow.stored.health.problems, [&](const FlowProblem& one) {
    return one.cause == Cause::kSlow && one.run == record.id;
  });
  if (erased > 0) decisions_.Change(flow);
}

void Incidents::Ended(FlowState& flow, const Record& record) {
  if (record.is_added()) added_failures_.Ended(flow, record);
  if (record.status == RunStatus::kSucceeded) return Succeeded(flow, record);
  if (record.status == RunStatus::kCancelled || NeverRan(record.status)) return;
  if (record.is_added()) {
    if (FlowProblem* outage = OutageOf(flow.stored.health, record)) outage->is_lasting = true;
    return;
  }
  const size_t index = CountFailure(flow, record);
  announcer_.Raise(flow, index, NewsOf(flow, record, *record.finished_at));
}

void Incidents::Succeeded(FlowState& flow, const Record& record) {
  FlowHealth& health = flow.stored.health;
  const Time now = *record.finished_at;
  health.last_success_tick = std::max(health.last_success_tick, {record.scheduled_at});
  health.last_success_ended_at =
      std::max(health.last_success_ended_at, {EndAsIfOnTime(flow, record)});
  health.last_success_run = record.id;
  // An attempt that resumes another does only a part of the work.
  if (record.started_at && record.resumes == 0) {
    health.run_times.Add(now - *record.started_at - record.waited);
  }
  decisions_.Change(flow);
  if (health.problems.empty() && health.alerted.empty()) return;

  if (FlowProblem* outage = OutageOf(health, record)) --outage->count;
  std::erase_if(health.problems, [&](const FlowProblem& problem) {
    switch (problem.cause) {
      case Cause::kFailing:
        return Mends(record, problem, flow.is_followed);
      case Cause::kMissed:
        return problem.count <= 0 || !health.Shows(problem, now);
      case Cause::kOverloaded:
        // It succeeds between the ticks that it drops, and has not recovered by that.
        return HasCaughtUp(flow, now - problem.latest);
      case Cause::kOverdue:
        return OverdueAt(flow, now).value_or(absl::InfiniteFuture()) > now;
      default:
        return false;
    }
  });
  announcer_.NoteSuccess(flow, record);
}

size_t Incidents::CountFailure(FlowState& flow, const Record& record) {
  FlowHealth& health = flow.stored.health;
  const Time now = *record.finished_at;
  if (FlowProblem* outage = OutageOf(health, record)) outage->is_lasting = true;
  const size_t index = FindOrAdd(health, Cause::kFailing, now, [&](const FlowProblem& one) {
    return one.source == record.source_id || one.source == 0;
  });
  FlowProblem& problem = health.problems[index];
  if (problem.is_acknowledged) {
    problem = {.cause = Cause::kFailing, .since = now, .last_tick = problem.last_tick};
  }
  // A manual run that fails does not keep a retry of the failed tick from mending the flow.
  const Time tick =
      record.entry_id != 0 ? record.scheduled_at : problem.last_tick.value_or(record.scheduled_at);
  TakeIn(problem, tick, tick, 1);
  problem.source = record.source_id;
  problem.is_lasting |= flow.is_followed && record.is_deployed_tick();
  problem.latest = now;
  health.last_failure_run = record.id;
  // It is the tick that must be retried.
  if (!problem.is_lasting || record.is_deployed_tick()) problem.run = record.id;
  decisions_.Change(flow);
  return index;
}

void Incidents::Orphaned(FlowState& flow, const Record& record) {
  if (record.is_added()) return Ended(flow, record);
  CountFailure(flow, record);
  announcer_.Summarise(flow, NewsOf(flow, record, *record.finished_at));
}

void Incidents::Missed(FlowState& flow, const Record& stretch, Time now, bool alerts) {
  // To miss its calls in an outage is what a heartbeat is for.
  if (IsBuiltIn(flow.stored.name)) return;
  std::vector<FlowProblem>& problems = flow.stored.health.problems;
  const bool is_new = in_outage_.insert(&flow).second && !IsInOutageOfReplica(flow.stored.health);
  if (is_new || !flow.stored.health.Find(Cause::kMissed)) {
    problems.push_back({.cause = Cause::kMissed, .since = now});
    JoinOldestOutages(problems);
  }
  AddToLatestOutage(flow, stretch, now);
  if (alerts && !flow.policy().alerts().empty()) {
    announcer_.Summarise(flow, NewsOf(flow, stretch, now));
  }
}

void Incidents::MissedAdded(FlowState& flow, const Record& stretch, Time outage_end, Time now) {
  const bool is_known = std::ranges::any_of(flow.stored.health.problems, [&](const auto& one) {
    return one.cause == Cause::kMissed && one.since >= outage_end;
  });
  is_known ? AddToLatestOutage(flow, stretch, now) : Missed(flow, stretch, now);
}

void Incidents::AddToLatestOutage(FlowState& flow, const Record& stretch, Time now) {
  std::vector<FlowProblem>& problems = flow.stored.health.problems;
  FlowProblem& outage =
      *std::ranges::find(problems.rbegin(), problems.rend(), Cause::kMissed, &FlowProblem::cause);
  TakeIn(outage, stretch.scheduled_at, stretch.last_instant(), stretch.count);
  outage.latest = now;
  outage.reason = stretch.reason;
  decisions_.Change(flow);
}

void Incidents::Dropped(FlowState& flow, const Record& record) {
  const Time tick = record.scheduled_at;
  const size_t index = FindOrAdd(flow.stored.health, Cause::kOverloaded, tick);
  FlowProblem& problem = flow.stored.health.problems[index];
  TakeIn(problem, tick, record.last_instant(), record.count);
  problem.latest = record.last_instant();
  decisions_.Change(flow);
  if (!problem.is_acknowledged) announcer_.Raise(flow, index, NewsOf(flow, record, tick));
}

void Incidents::Overdue(FlowState& flow, Time now) {
  const size_t index = FindOrAdd(flow.stored.health, Cause::kOverdue, now);
  if (flow.stored.health.problems[index].is_acknowledged) return;
  decisions_.Change(flow);
  const std::string reason =
      "no run has succeeded for " + WriteDuration(*flow.stored.success_within);
  announcer_.Raise(flow, index, NewsOf(flow, "overdue", reason, now));
}

void Incidents::Slow(FlowState& flow, const Record& record, std::string reason, Time now) {
  const size_t index = FindOrAdd(flow.stored.health, Cause::kSlow, now,
                                 [&](const FlowProblem& one) { return one.run == record.id; });
  FlowProblem& problem = flow.stored.health.problems[index];
  if (problem.run != 0) return;
  problem.run = record.id;
  problem.reason = reason;
  TakeIn(problem, record.scheduled_at, record.scheduled_at, 1);
  decisions_.Change(flow);
  News news = NewsOf(flow, record, now);
  news.cause = "slow";
  news.reason = std::move(reason);
  announcer_.Raise(flow, index, std::move(news));
}

const FlowProblem& Incidents::Unplaced(FlowState& flow, std::string reason, int64_t waiting,
                                       Time now) {
  FlowProblem& problem =
      flow.stored.health.problems[FindOrAdd(flow.stored.health, Cause::kUnplaced, now)];
  if (problem.reason == reason && problem.count == waiting) return problem;
  problem.reason = std::move(reason);
  problem.count = waiting;
  problem.latest = now;
  decisions_.Change(flow);
  return problem;
}

void Incidents::RaiseUnplaced(FlowState& flow, const Record& waiting, Time now) {
  const size_t index = FindOrAdd(flow.stored.health, Cause::kUnplaced, now);
  const FlowProblem& problem = flow.stored.health.problems[index];
  if (problem.is_acknowledged) return;
  News news = NewsOf(flow, std::string(NameOf(problem.cause)), problem.reason, now);
  news.tick = waiting.scheduled_at;
  decisions_.Change(flow);
  announcer_.Raise(flow, index, std::move(news));
}

void Incidents::Placed(FlowState& flow) {
  const auto is_it = [](const FlowProblem& one) { return one.cause == Cause::kUnplaced; };
  if (std::erase_if(flow.stored.health.problems, is_it) > 0) decisions_.Change(flow);
}

void Incidents::ClockCorrected(FlowState& flow, const std::string& reason, Time now) {
  announcer_.Summarise(flow, NewsOf(flow, "clock-corrected", reason, now));
}

std::vector<Announcer::Alert> Incidents::TakeAlerts() {
  in_outage_.clear();
  added_failures_.NoteDecided();
  return announcer_.TakeAlerts();
}

}  // namespace cronwright::scheduler
