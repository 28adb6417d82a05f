// Random histories in which schedules and timers are added, changed, paused and removed around
// their ticks, on replicas that crash.

#include <random>

#include <gtest/gtest.h>

#include "base/instants.h"
#include "base/text.h"
#include "engine/testing/added.h"
#include "engine/testing/added_promises.h"
#include "engine/testing/seeds.h"
#include "operations/projects/deploy.h"
#include "operations/runs/control.h"

namespace cronwright::engine {
namespace {

class AddedHistory {
 public:
  AddedHistory(int64_t seed, const Sabotage& sabotage)
      : random_(seed),
        world_(seed, /*has_lease=*/seed % 2 != 0, sabotage),
        wishes_{.overlap = std::array{"allow", "skip", "queue", "replace"}[Below(4)]},
        is_crowded_(seed % 5 == 0),
        has_mishaps_(seed % 3 != 0) {
    // Its checks say to the instant when a tick must have started or been skipped.
    world_.delays_take_time = false;
  }

  // Returns the promises that were broken; empty if none was.
  std::string Play() {
    Deploy();
    // More than the leader takes out of the store, so that ticks wait there.
    for (int i = 0; is_crowded_ && i < 90; ++i) PutEvery(fmt::format("crowd{}", i), 5);
    world_.behaviour = [this](const Witnessed& run) {
      return Behaviour{absl::Milliseconds(Below(4) == 0 ? Below(2500) : Below(20)), FateOf(run)};
    };
    world_.mishap = [this](std::string_view statement) { return NextMishap(statement); };
    for (int event = 0; event < 24; ++event) {
      KeepTwoReplicas();
      const Duration to_tick = WholeSecond(world_.now()) + absl::Seconds(1) - world_.now();
      RunAndEdit(Below(2) == 0 ? absl::Milliseconds(Below(1500))
                               : std::max(to_tick - absl::Milliseconds(Below(3)), Duration()));
      Below(4) == 0 ? Disturb() : Edit();
    }
    End();
    const AddedPromises promises(world_, wishes_);
    if (const std::string broken = promises.Check(); !broken.empty()) return broken + Dump();
    Deploy(/*retained=*/1);
    world_.Run(absl::Seconds(5));
    return promises.CheckPruning();
  }

 private:
  // A period with no tick in any history.
  static constexpr int kNever = 999'983;

  int Below(int bound) { return static_cast<int>(random_() % bound); }
  store::Store& database() { return world_.session().database; }

  static void Open(std::vector<Span>& spans, Time at) {
    if (spans.empty() || !spans.back().is_open()) spans.push_back({at});
  }
  static void Close(std::vector<Span>& spans, Time at) {
    if (!spans.empty() && spans.back().is_open()) spans.back().until = at;
  }

  RunStatus FateOf(const Witnessed& run) {
    return Below(run.added.ends_with('c') ? 2 : 8) == 0 ? RunStatus::kFailed
                                                        : RunStatus::kSucceeded;
  }

  void RunAndEdit(Duration duration) {
    // The leader has read what is due, and is about to claim it.
    const auto is_about_to_claim = [this](std::string_view statement) {
      return std::exchange(has_read_, statement.find("AS coming") != statement.npos) &&
             statement.starts_with("BEGIN") && Below(3) == 0;
    };
    const Duration end = world_.elapsed() + duration;
    while (world_.RunUntil(end - world_.elapsed(), is_about_to_claim)) Edit();
  }

  Mishap NextMishap(std::string_view statement) {
    if (!has_mishaps_ || statement != "COMMIT" || Below(60) > 0) return Mishap::kNone;
    Open(wishes_.troubles, world_.now());
    return static_cast<Mishap>(1 + Below(4));
  }

  void Deploy(int retained = 100'000) {
    world_.Deploy(fmt::format(
        "{{service: {{retain: {{runs: {}}}}}, flows: [{{name: f, run: x, survive: 4s, overlap: {}, "
        "workers: {}, description: v{}, retry: {{attempts: {}, delay: 1s}}}}]}}",
        retained, wishes_.overlap, AddedWishes::kWorkers, Below(2), AddedWishes::kAttempts));
    Close(wishes_.dormant, world_.changed_at());
  }

  void KeepTwoReplicas() {
    while (std::ranges::count_if(world_.processes(), &Process::alive) < 2) world_.Boot();
    Close(wishes_.troubles, world_.now() + kShortLease.leadership + kShortLease.heartbeat);
  }

  void EndVersion(AddedWishes::Named& named, bool was_listed) {
    if (named.versions.empty() || !named.versions.back().span.is_open()) return;
    named.versions.back().span.until = world_.changed_at();
    named.versions.back().is_withdrawn = was_listed;
  }

  void Put(AddedSchedule item, AddedWishes::Version version) {
    const std::string name = item.name;
    item.input = version.input = fmt::format(R"({{"body":{}}})", ++puts_);
    const store::SchedulePut put = PutInto(world_, {std::move(item)});
    if (!put.status.ok() || put.outcomes.front() == store::PutOutcome::kFired) return;
    AddedWishes::Named& named = wishes_.names[name];
    EndVersion(named, put.outcomes.front() == store::PutOutcome::kChanged);
    version.span = {world_.changed_at()};
    named.versions.push_back(version);
  }

  void PutEvery(const std::string& name, int period) {
    AddedSchedule item = Every(name, fmt::format("@every {}s", period));
    item.catch_up.max = Below(3);
    item.jitter = Below(4) == 0 ? AddedWishes::kMaxJitter : Duration();
    Put(std::move(item), {.period = period});
  }

  void Remove(const std::string& name) {
    if (!Persist([&] {
           return store::RemoveSchedule(database(), FlowOf(world_), name, "removed");
         }).value())
      return;
    AddedWishes::Named& named = wishes_.names.at(name);
    EndVersion(named, /*was_listed=*/true);
    Close(named.pauses, world_.changed_at());
    named.removals.push_back(world_.changed_at());
  }

  void Pause(const std::string& name) {
    if (Persist([&] {
          return store::PauseSchedule(database(), FlowOf(world_), name, "paused");
        }).value())
      Open(wishes_.names.at(name).pauses, world_.changed_at());
  }

  void Resume(const std::string& name) {
    if (Persist([&] { return store::ResumeSchedule(database(), FlowOf(world_), name); }).value())
      Close(wishes_.names.at(name).pauses, world_.changed_at());
  }

  void Edit() {
    const bool is_timer = Below(3) == 0;
    const std::string name = fmt::format("{}{:c}", is_timer ? "timer-" : "", 'a' + Below(3));
    const int edit = Below(8);
    events_.push_back(fmt::format("{} edit {} of {}", Moment(world_.now()), edit, name));
    if (edit == 0) return Remove(name);
    if (edit == 1) return Pause(name);
    if (edit == 2) return Resume(name);
    if (!is_timer) return PutEvery(name, 1 + Below(3));
    Time at = WholeSecond(world_.now()) + absl::Seconds(Below(3));
    // As a client that has lost the answer.
    if (edit == 3 && wishes_.names.contains(name)) at = wishes_.names[name].versions.back().at;
    Put(TimerAt(name, at), {.at = at});
  }

  void Disturb() {
    const int event = Below(6);
    events_.push_back(fmt::format("{} event {}", Moment(world_.now()), event));
    switch (event) {
      case 0:
        Open(wishes_.troubles, world_.now());
        return std::next(world_.processes().rbegin(), Below(2))->Crash();
      case 1:
        Open(wishes_.troubles, world_.now());
        for (Process& process : world_.processes()) process.Crash();
        return world_.Run(absl::Milliseconds(Below(6000)));
      case 2:
        wishes_.flow_pauses.push_back({world_.now(), world_.now() + absl::Seconds(3)});
        return operations::PauseFlows(world_.session(), "f", "3s", "").IgnoreError();
      case 3:
        if (Persist([&] { return operations::Undeploy(world_.session(), "p"); }).value())
          Open(wishes_.dormant, world_.changed_at());
        return;
      default:
        return Deploy();
    }
  }

  // Leaves the schedules listed with no tick to come, and lets all that waits run out.
  void End() {
    world_.Calm();
    world_.behaviour = [this](const Witnessed& run) { return Behaviour{{}, FateOf(run)}; };
    Deploy();
    KeepTwoReplicas();
    world_.Run(absl::Seconds(3));
    for (const auto& [name, named] : wishes_.names) {
      Resume(name);
      if (named.versions.back().period > 0 && named.versions.back().span.is_open())
        PutEvery(name, kNever);
    }
    world_.Run(absl::Seconds(20));
  }

  static std::string Moment(std::optional<Time> time) {
    return time ? absl::FormatTime("%M:%E3S", *time, absl::UTCTimeZone()) : "-";
  }

  std::string Dump() {
    std::string dump = "overlap: " + wishes_.overlap;
    for (const std::string& event : events_) dump += "\n  " + event;
    for (const store::NamedRecord& run : world_.Records()) {
      dump += fmt::format("\n{} {} {} x{}, attempt {}, {} to {}: {} {}", run.id, run.source,
                          Moment(run.scheduled_at), run.count, run.attempt, Moment(run.started_at),
                          Moment(run.finished_at), NameOf(run.status), run.reason);
    }
    return dump;
  }

  std::mt19937_64 random_;
  World world_;
  AddedWishes wishes_;
  const bool is_crowded_;
  const bool has_mishaps_;
  bool has_read_ = false;
  int puts_ = 0;
  std::vector<std::string> events_;
};

TEST(SimulationTest, AddedSchedulesKeepThePromisesWhileTheyChange) { PlaySeeds<AddedHistory>(150); }

struct AddedSabotage {
  const char* name;
  /// In the store's statements.
  const char* text;
  const char* replacement;
  /// What the check of that promise says.
  const char* complaint;
  /// Only the crowded histories, whose seeds are multiples of five, have a backlog.
  int seed_step = 1;
};

constexpr char kOpenRecords[] = "r.flow_id AND r.status IN (0, 1)";
constexpr char kBusyUntil[] = "THEN finished_at ELSE started_at END";

constexpr AddedSabotage kAddedSabotages[] = {
    {"AMarkThatIgnoresItsRevision", "AND (revision = $2)", "AND ($2 = $2)", "has no record"},
    {"AMarkThatRunsAhead", "SET through = $3, due_at = $5",
     "SET through = $3 + 1500000, due_at = $5", "has no record"},
    {"AFiredTimerThatIsForgotten", " UNION ALL SELECT 2) k", ") k", "a second start"},
    {"ATimerThatExpires", "s.catch_up_max", "0", "never fired"},
    {"TicksWhileDormant", "< 2 AND NOT EXISTS", "< 0 AND NOT EXISTS", "was never due"},
    {"StaleData", "input = excluded.input", "input = input", "the wrong data"},
    {"APauseThatIsIgnored", "s.pause", "''", "its schedule's pause"},
    {"AWaitingTickThatOutlivesItsSchedule", "entry_id + 0 = $1 AND asked_at", "0 = $1 AND asked_at",
     "its schedule's removal"},
    {"ARetryThatOutlivesItsSchedule", "WHERE state + 0 = 1 AND id", "WHERE 0 = 1 AND id",
     "its schedule's removal"},
    {"ALeaderThatForgetsAWorker", kOpenRecords, "r.flow_id AND r.status = 0", "had no worker"},
    {"ALeaderThatForgetsAnOverlap", kOpenRecords, "r.flow_id AND r.status = 0",
     "overlapped another"},
    {"AWaitThatPassesForDowntime", "accounted_through = $3 WHERE name",
     "accounted_through = accounted_through + 0 * $3 WHERE name", "missed for having waited", 5},
    {"ASecondTickThatWaits", kBusyUntil, "THEN NULL END", "both waited", 5},
    {"ATickThatIsSkippedForNothing", kBusyUntil, "THEN finished_at + 3000000 END", "without cause"},
    {"ASuccessThatHidesAnothersFailure", "schedule_id = $1 AND (tick <= $2)",
     "$1 = $1 AND (tick <= $2)", "is hidden"},
    {"AFailureThatIsNeverMended", "schedule_id = $1 AND (tick <= $2)", "$1 = 0 AND (tick <= $2)",
     "did not mend"},
    {"PruningOfALatestRecord", "(SELECT state FROM schedules WHERE id = r.entry_id) = 0", "1 = 0",
     "lost its latest record"},
};

void PrintTo(const AddedSabotage& sabotage, std::ostream* out) { *out << sabotage.name; }

class SimulationOfAddedTest : public testing::TestWithParam<AddedSabotage> {};

TEST_P(SimulationOfAddedTest, Catches) {
  const auto& [name, text, replacement, complaint, step] = GetParam();
  for (int64_t seed = step; seed <= 300; seed += step) {
    if (AddedHistory(seed, {{text, replacement}}).Play().find(complaint) != std::string::npos)
      return;
  }
  FAIL() << "no history says: " << complaint;
}

INSTANTIATE_TEST_SUITE_P(Simulation, SimulationOfAddedTest, testing::ValuesIn(kAddedSabotages),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace cronwright::engine
