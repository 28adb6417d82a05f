#include "engine/testing/added_promises.h"

#include <algorithm>
#include <array>

#include "base/instants.h"
#include "engine/testing/added.h"
#include "expr/json.h"
#include "operations/reports/status.h"

namespace cronwright::engine {
namespace {

using Version = AddedWishes::Version;

bool AnyTouches(const std::vector<Span>& spans, Time from, Time until) {
  return std::ranges::any_of(spans,
                             [&](Span span) { return span.from <= until && from <= span.until; });
}

}  // namespace

AddedPromises::AddedPromises(World& world, const AddedWishes& wishes)
    : world_(world), wishes_(wishes) {
  for (const auto& [name, named] : wishes.names) records_[name];
  for (store::NamedRecord& record : world.Records("f")) {
    records_[record.source].push_back(std::move(record));
  }
}

std::string AddedPromises::Check() const {
  std::string broken;
  for (const std::string& line :
       {CheckAccounts(), CheckStarts(), CheckOverlap(), CheckInputs(), CheckWithdrawals(),
        CheckTimers(), CheckMissed(), CheckSkipped(), CheckWaiting(), CheckFailures()}) {
    if (!line.empty()) broken += line + "\n";
  }
  return broken;
}

std::set<AddedPromises::Tick> AddedPromises::DueTicks() const {
  std::set<Tick> due;
  for (const auto& [name, named] : wishes_.names) {
    for (const Version& version : named.versions) {
      const Time until = std::min(version.span.until, world_.now());
      if (version.period == 0 && version.at <= until) due.emplace(name, version.at);
      for (Time tick = WholeSecond(version.span.from) + absl::Seconds(1);
           version.period > 0 && tick <= until; tick += absl::Seconds(1)) {
        const auto holds = [&](const Span& dormant) { return dormant.Contains(tick); };
        if (absl::ToUnixSeconds(tick) % version.period == 0 &&
            std::ranges::none_of(wishes_.dormant, holds))
          due.emplace(name, tick);
      }
    }
  }
  return due;
}

// Each due tick has one first record, and no other tick has any.
std::string AddedPromises::CheckAccounts() const {
  std::set<Tick> due = DueTicks();
  for (const auto& [name, records] : records_) {
    for (const Record& record : records) {
      if (IsOpen(record.status)) return fmt::format("run {} is stuck", record.id);
      if (record.attempt > 1) continue;
      const auto first = due.lower_bound({name, record.scheduled_at});
      const auto end = due.upper_bound({name, record.last_instant()});
      if (std::distance(first, end) != record.count) {
        return fmt::format("record {} was never due, or is a second one", record.id);
      }
      due.erase(first, end);
    }
  }
  if (due.empty()) return "";
  return fmt::format("{} has no record at {}", due.begin()->first,
                     WriteInstant(due.begin()->second));
}

std::string AddedPromises::CheckStarts() const {
  std::set<Tick> started;
  for (const Witnessed& run : world_.witnessed) {
    if (run.kind != RunKind::kRetry && !started.emplace(run.added, run.fire_at).second) {
      return fmt::format("run {} was a second start", run.id);
    }
    if (run.started_at < run.fire_at) return fmt::format("run {} started early", run.id);
  }
  return "";
}

std::string AddedPromises::CheckOverlap() const {
  for (const Witnessed& run : world_.witnessed) {
    int all = 0, own = 0;
    for (const Witnessed& other : world_.witnessed) {
      if (other.began > run.began || run.began >= other.ended) continue;
      ++all;
      own += other.added == run.added ? 1 : 0;
    }
    if (own > 1 && wishes_.overlap != "allow") {
      return fmt::format("run {} overlapped another of its schedule", run.id);
    }
    if (all > AddedWishes::kWorkers) return fmt::format("run {} had no worker", run.id);
  }
  return "";
}

// A tick that waits may take the data of a later put.
std::string AddedPromises::CheckInputs() const {
  for (const Witnessed& run : world_.witnessed) {
    const std::vector<Version>& versions = wishes_.names.at(run.added).versions;
    const auto given = std::ranges::find(versions, expr::ToJson(run.input), &Version::input);
    if (given == versions.end() || !AnyTouches({given->span}, run.fire_at, run.started_at)) {
      return fmt::format("run {} had the wrong data", run.id);
    }
  }
  return "";
}

// A pause or a removal also stops the ticks that were waiting, and a removal their retries.
std::string AddedPromises::CheckWithdrawals() const {
  for (const Witnessed& run : world_.witnessed) {
    const AddedWishes::Named& named = wishes_.names.at(run.added);
    const auto given = std::ranges::find(named.versions, expr::ToJson(run.input), &Version::input);
    if (given == named.versions.end()) continue;
    // A claim whose reply was lost is on record as under way, and starts a moment later.
    const auto was_under_way = [&](Time at) {
      return run.fire_at <= at && run.started_at - at < absl::Milliseconds(250) &&
             AnyTouches(wishes_.troubles, at, at);
    };
    const bool is_retry = run.kind == RunKind::kRetry;
    if (!is_retry && std::ranges::any_of(named.pauses, [&](Span pause) {
          const bool is_of_later_timer = given->period == 0 && given->span.until <= pause.from;
          return pause.from < run.started_at && run.started_at < pause.until &&
                 !is_of_later_timer && !was_under_way(pause.from);
        })) {
      return fmt::format("run {} started in its schedule's pause", run.id);
    }
    if (std::ranges::any_of(named.removals, [&](Time removal) {
          const auto is_put_since = [&](const Version& version) {
            return removal <= version.span.from && version.span.from <= run.started_at;
          };
          return given->span.from < removal && removal < run.started_at &&
                 !was_under_way(removal) &&
                 !(is_retry && std::ranges::any_of(named.versions, is_put_since));
        })) {
      return fmt::format("run {} started after its schedule's removal", run.id);
    }
  }
  return "";
}

std::string AddedPromises::CheckTimers() const {
  for (const auto& [name, named] : wishes_.names) {
    const std::vector<Time>& removals = named.removals;
    for (const Version& timer : named.versions) {
      if (timer.period > 0 || timer.is_withdrawn) continue;
      if (std::ranges::none_of(records_.at(name), [&](const Record& record) {
            // A removal cancels all that waits under that id.
            const bool has_cause = !removals.empty() && removals.back() >= timer.at;
            return record.scheduled_at == timer.at &&
                   (record.started_at || (record.status == RunStatus::kCancelled && has_cause));
          })) {
        return fmt::format("{} never fired for {}", name, WriteInstant(timer.at));
      }
    }
  }
  return "";
}

// Only a tick that fell due without a leader is left to `catchUp`.
std::string AddedPromises::CheckMissed() const {
  // A leader with a backlog leaves its trace once a second.
  const Duration unproven = absl::Seconds(1) + AddedWishes::kMaxJitter;
  for (const auto& [name, records] : records_) {
    for (const Record& record : records) {
      const Time tick = record.scheduled_at;
      if (record.status == RunStatus::kMissed &&
          !AnyTouches(wishes_.troubles, tick, tick + unproven)) {
        return fmt::format("record {} was missed for having waited", record.id);
      }
    }
  }
  return "";
}

// No schedule loses a tick to another one.
std::string AddedPromises::CheckSkipped() const {
  for (const auto& [name, records] : records_) {
    const AddedWishes::Named& named = wishes_.names.at(name);
    for (const Record& record : records) {
      const Time tick = record.scheduled_at;
      if (record.status != RunStatus::kSkipped || named.versions.front().period == 0) continue;
      // One that was closed as it waited does not say until when it did.
      const auto was_in_the_way = [&](const Record& other) {
        return other.scheduled_at < tick &&
               (other.finished_at >= tick || other.status == RunStatus::kCancelled ||
                other.reason.starts_with("paused by"));
      };
      // A pause or a removal counts if it came before the tick's turn.
      const bool has_cause = record.reason.starts_with("paused")
                                 ? AnyTouches(named.pauses, tick, world_.now()) ||
                                       AnyTouches(wishes_.flow_pauses, tick, world_.now())
                             : record.reason.find("removed") != std::string::npos
                                 ? !named.removals.empty() && named.removals.back() >= tick
                                 : std::ranges::any_of(records, was_in_the_way);
      if (!has_cause) return fmt::format("record {} was skipped without cause", record.id);
    }
  }
  return "";
}

std::string AddedPromises::CheckWaiting() const {
  std::map<std::string, const Witnessed*> before;
  for (const Witnessed& run : world_.witnessed) {
    const std::vector<Version>& versions = wishes_.names.at(run.added).versions;
    if (run.kind != RunKind::kTick || versions.front().period == 0) continue;
    const Witnessed* earlier = std::exchange(before[run.added], &run);
    if (!earlier || earlier->started_at <= run.fire_at + AddedWishes::kMaxJitter) continue;
    // Each version has its own turn, and ticks that no leader saw are late rather than waiting.
    const bool has_changed = std::ranges::any_of(versions, [&](const Version& version) {
      return AnyTouches({{version.span.from, version.span.from}}, earlier->fire_at, run.fire_at);
    });
    if (!has_changed && !AnyTouches(wishes_.troubles, earlier->fire_at, run.fire_at)) {
      return fmt::format("runs {} and {} both waited", earlier->id, run.id);
    }
  }
  return "";
}

// A schedule is failing if its run that ended last has failed, and not if that was a success of its
// latest tick.
std::string AddedPromises::CheckFailures() const {
  store::Store& database = world_.session().database;
  const operations::Overview overview = operations::GetOverview(world_.session()).value();
  const bool is_shown = std::ranges::count(overview.problems, std::string("failing"),
                                           &operations::Problem::cause) == 1;
  bool any_is_failing = false;
  for (const auto& [name, records] : records_) {
    if (records.empty()) continue;
    const Record& last = *std::ranges::max_element(
        records, {}, [](const Record& record) { return std::pair(record.finished_at, record.id); });
    const bool is_failing =
        !store::ListScheduleFailures(database, std::array{last.entry_id}).value().empty();
    any_is_failing |= is_failing;
    const std::vector<Time>& removals = wishes_.names.at(name).removals;
    const auto rivals = [&](const Record& other) {
      return other.id != last.id && other.finished_at &&
             (other.scheduled_at > last.scheduled_at || other.finished_at == last.finished_at);
    };
    if (!last.finished_at || std::ranges::any_of(records, rivals) ||
        (!removals.empty() && removals.back() >= last.scheduled_at))
      continue;
    // An end is judged by a leader, and after an undeploy there is none.
    const Time end = *last.finished_at;
    if (AnyTouches(wishes_.dormant, end,
                   AnyTouches(wishes_.troubles, end, end) ? world_.now() : end))
      continue;
    if (last.status == RunStatus::kFailed && last.try_number == AddedWishes::kAttempts &&
        !(is_failing && is_shown)) {
      return fmt::format("the failure of run {} is hidden", last.id);
    }
    if (last.status == RunStatus::kSucceeded && is_failing) {
      return fmt::format("run {} did not mend its schedule", last.id);
    }
  }
  return is_shown && !any_is_failing ? "a failure is shown that no schedule has" : "";
}

std::string AddedPromises::CheckPruning() const {
  store::Store& database = world_.session().database;
  const auto listed = store::ListSchedules(database, FlowOf(world_).id, "", 1000).value();
  for (const AddedSchedule& schedule : listed) {
    const std::vector<store::NamedRecord>& records = records_.at(schedule.name);
    if (!records.empty() && !store::FindRun(database, records.back().id).value()) {
      return fmt::format("{} has lost its latest record\n", schedule.name);
    }
  }
  return "";
}

}  // namespace cronwright::engine
