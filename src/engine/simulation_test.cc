// Random histories of one to three replicas, after each of which the promises must hold.

#include <cstdlib>
#include <cstring>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "base/instants.h"
#include "base/text.h"
#include "engine/testing/seeds.h"
#include "engine/testing/world.h"
#include "expr/json.h"
#include "operations/names.h"
#include "operations/projects/deploy.h"
#include "operations/runs/backfill.h"
#include "operations/runs/control.h"
#include "scheduler/wording.h"
#include "store/db/database.h"
#include "store/db/schema.h"
#include "store/projects/flows.h"

namespace cronwright::engine {
namespace {

using absl::Milliseconds;
using absl::Seconds;

// While the fact "refuses" names one of these tables, it takes no rows of the project "p".
constexpr char kRefusals[] = R"sql(
CREATE TRIGGER refuse_runs BEFORE INSERT ON runs
WHEN (SELECT value FROM cronwright WHERE name = 'refuses') = 'runs'
  AND (SELECT project FROM flows WHERE id = new.flow_id) = 'p'
BEGIN SELECT RAISE(ABORT, 'refused'); END;
CREATE TRIGGER refuse_logs BEFORE INSERT ON logs
WHEN (SELECT value FROM cronwright WHERE name = 'refuses') = 'logs'
  AND (SELECT project FROM flows WHERE id = (SELECT flow_id FROM runs WHERE id = new.run_id)) = 'p'
BEGIN SELECT RAISE(ABORT, 'refused'); END;
)sql";

struct FlowPlan {
  const char* name;
  /// In seconds, for each of the two versions of the project.
  int periods[2];
  const char* settings;
  int at_once;
};

constexpr FlowPlan kFlows[] = {
    {"a", {2, 2}, "overlap: skip, catchUp: {max: 2}, concurrencyGroup: g, runsOn: {role: db}", 1},
    {"b",
     {3, 4},
     "overlap: queue, buffer: 1, onInterrupt: rerun, survive: false, concurrencyGroup: g",
     1},
    {"c", {3, 3}, "overlap: replace, catchUp: false, jitter: 500ms", 1},
    {"d",
     {2, 5},
     "workers: 2, buffer: 1, retry: {attempts: 2, delay: 1s, resume: true}, onInterrupt: resume, "
     "catchUp: {max: 3}, alert: pager, runsOn: {role: db}",
     2}};

const Labels kLabels = {{"role", "db"}};

// Never changed. Its ticks share commits with those of "p", whatever befalls that.
constexpr char kNeighbour[] =
    "{service: {name: o}, defaults: {survive: 5s}, "
    "flows: [{name: e, run: x, schedule: '@every 2s', catchUp: {max: 2}}]}";
constexpr FlowPlan kNeighbourFlow = {"e", {2, 2}, "", 8};

const FlowPlan& PlanOf(const std::string& flow) {
  return flow == kNeighbourFlow.name ? kNeighbourFlow : kFlows[flow[0] - 'a'];
}

std::string ProjectText(int version, bool prunes, const std::string& without = "") {
  std::string text = prunes ? "service: {retain: {runs: 2}}\n" : "";
  text += "defaults: {survive: 6s}\n";
  text +=
      "concurrencyGroups: [{name: g, runs: 1}]\nflows:\n  - {name: pager, run: x, runsOn: {role: "
      "db}}\n";
  for (const FlowPlan& flow : kFlows) {
    if (flow.name == without) continue;
    text += fmt::format("  - {{name: {}, run: x, schedule: '@every {}s', {}}}\n", flow.name,
                        flow.periods[version], flow.settings);
  }
  return text;
}

class History {
 public:
  History(int64_t seed, const Sabotage& sabotage)
      : random_(seed),
        has_lease_(seed % 3 != 0),
        is_forgetful_(seed % 5 == 0),
        has_bad_rows_(seed % 4 == 0),
        is_mixed_(seed % 7 < 4),
        is_crowded_(seed % 11 == 0),
        replicas_(1 + Below(3)),
        world_(seed, has_lease_, sabotage, has_bad_rows_ ? kRefusals : "") {
    world_.behaviour = [this](const Witnessed&) {
      return Behaviour{Milliseconds(Below(4) == 0 ? Below(1500) : Below(20)),
                       Below(8) == 0 ? RunStatus::kFailed : RunStatus::kSucceeded,
                       static_cast<Behaviour::Kind>(Below(3)), /*steps=*/3,
                       is_crowded_ && Below(10) == 0 ? BackPressure::kMostWaiting : 0};
    };
  }

  World& world() { return world_; }

  // Returns the first promise that was broken; empty if none was.
  std::string Play() {
    Deploy(0);
    world_.Deploy(kNeighbour);
    neighbour_deployments_.push_back({0, {LastDeploy("o").deployed_at}});
    world_.mishap = [this](std::string_view statement) { return NextMishap(statement); };
    world_.at_last_moment = [this] {
      if (!is_forgetful_ && Below(100) == 0) StepClock(-Milliseconds(Below(3000)));
    };
    for (int event = 0; event < 10; ++event) {
      KeepReplicas(replicas_);
      world_.Run(Milliseconds(Below(3000)));
      if (Below(3) != 0) Below(2) == 0 ? world_.RunIntoTurn() : RunUpToTick();
      Disturb();
      if (has_bad_rows_ && Below(3) == 0) Below(3) == 0 ? AcceptRows() : RefuseRows();
    }
    world_.Calm();
    world_.behaviour = nullptr;
    if (ahead_by_ != absl::ZeroDuration()) JumpOrCorrectClock();
    // Only a project that is served is set right after that.
    if (is_forgetful_) Deploy(deployments_.back().version);
    KeepReplicas(1);
    if (std::ranges::none_of(world_.processes(), [](const Process& one) {
          return one.alive && !one.stopping && one.labels == kLabels;
        })) {
      world_.Boot({}, kLabels);
    }
    if (std::string broken = CheckNeighbour(); !broken.empty()) return broken + Dump();
    AcceptRows();
    // A run that a stopping server has left keeps its slot from when that server exits.
    const auto is_stopping = [](const Process& one) { return one.alive && one.stopping; };
    for (int i = 0; i < 10 && std::ranges::any_of(world_.processes(), is_stopping); ++i)
      world_.Run(Seconds(1));
    // Long enough for leases, runs, rests and every step back of the clock to pass.
    world_.Run(Seconds(14) + stepped_back_ + (has_bad_rows_ ? Setback::kLongestRest : Duration()));
    End();
    for (const auto check :
         {&History::CheckEnd, &History::CheckAccounts, &History::CheckStarts, &History::CheckSteps,
          &History::CheckTruth, &History::CheckOverlap, &History::CheckPauses,
          &History::CheckBlinks, &History::CheckPlaces, &History::CheckKept}) {
      if (std::string broken = (this->*check)(); !broken.empty()) return broken + Dump();
    }
    return "";
  }

 private:
  struct Deployment {
    int version;
    Span span;
    /// Ticks may have run up to here before the clock stepped back and the span was ended.
    Time reached;
  };

  /// A time in which a reload had removed a flow.
  struct Absence {
    std::string flow;
    int64_t version;
    Span span;
  };

  int Below(int bound) { return static_cast<int>(random_() % bound); }

  Mishap NextMishap(std::string_view statement) {
    if (world_.elapsed() < outage_until_) return Mishap::kRefused;
    const bool crucial = statement == "COMMIT" || statement.starts_with("BEGIN");
    if (Below(crucial ? 40 : 400) != 0) return Mishap::kNone;
    world_.freeze_time = Milliseconds(Below(6000));
    const auto mishap = static_cast<Mishap>(1 + Below(5));
    return mishap == Mishap::kFreeze && ++freezes_ > 3 ? Mishap::kReplyLost : mishap;
  }

  // So that a tick falls due in the middle of the next command.
  void RunUpToTick() {
    const Duration to_tick = WholeSecond(world_.now()) + Seconds(1) - world_.now();
    world_.Run(to_tick - Milliseconds(1 + Below(20)));
  }

  void KeepReplicas(int wanted) {
    for (Process& process : world_.processes())
      wanted -= process.alive && !process.stopping ? 1 : 0;
    for (; wanted > 0; --wanted) world_.Boot({}, !is_mixed_ || Below(2) == 0 ? kLabels : Labels());
  }

  store::Deployment LastDeploy(const std::string& project = "p") {
    return store::ListDeployments(world_.session().database, project).value().front();
  }

  // The store's own word on when a change took effect, since after a step back that is not now.
  void Deploy(int version) {
    world_.Deploy(ProjectText(version, is_forgetful_));
    const bool is_deployed = !deployments_.empty() && deployments_.back().span.is_open();
    if (is_deployed && deployments_.back().version == version) return;
    const Time changed_at = LastDeploy().deployed_at;
    if (is_deployed) deployments_.back().span.until = changed_at;
    deployments_.push_back({version, {changed_at}});
  }

  void Blink(const std::string& flow) {
    if (!deployments_.back().span.is_open()) return;
    const int version = deployments_.back().version;
    world_.Deploy(ProjectText(version, is_forgetful_, flow), /*is_reload=*/true);
    const Time from = world_.now();
    const int64_t without = store::FindProject(world_.session().database, "p").value()->version;
    world_.Run(Milliseconds(Below(5000)));
    world_.Deploy(ProjectText(version, is_forgetful_), /*is_reload=*/true);
    absences_.push_back({flow, without, {from, world_.now()}});
  }

  void Refuse(const char* table) {
    events_.push_back(fmt::format("{} refuses '{}'", WriteInstant(world_.now()), table));
    refuses_rows_ = *table != '\0';
    ASSERT_EQ(store::WriteFact(world_.session().database, "refuses", table), OkStatus());
  }

  void RefuseRows() {
    if (deployments_.back().span.is_open()) Refuse(Below(2) == 0 ? "logs" : "runs");
  }

  void AcceptRows() {
    if (refuses_rows_) Refuse("");
  }

  void Undeploy() {
    // Otherwise its last ticks would have no record.
    AcceptRows();
    ASSERT_TRUE(Persist([&] { return operations::Undeploy(world_.session(), "p"); }).ok());
    if (!deployments_.back().span.is_open()) return;
    const auto ended = world_.session().database.db().Find("SELECT MAX(until) FROM periods", {},
                                                           &store::Row::Instant);
    deployments_.back().span.until = *ended.value();
  }

  void PauseFlow(const std::string& flow) {
    operations::PauseFlows(world_.session(), flow, "5s", "").IgnoreError();
    pauses_made_by_.push_back(world_.now());
  }

  // A failure here is a refusal, as of a flow that is not deployed, and part of the history.
  void Disturb() {
    operations::Session& session = world_.session();
    const std::string flow = kFlows[Below(4)].name;
    Process& process = *std::next(world_.processes().rbegin(), Below(replicas_));
    const int event = is_forgetful_ && Below(6) == 0 ? 3 : Below(14);
    events_.push_back(fmt::format("{} event {}", WriteInstant(world_.now()), event));
    switch (event) {
      case 0:
        process.Crash();
        return world_.Run(Milliseconds(Below(9000)));
      case 1:
        return process.BeginStopping();
      case 2:
        outage_until_ = world_.elapsed() + Milliseconds(Below(6000));
        return;
      case 3:
        if (is_forgetful_) return JumpOrCorrectClock();
        return StepClock(Below(2) == 0 ? Seconds(Below(200)) : -Milliseconds(Below(3000)));
      case 4:
      case 5:
        return Deploy(Below(2));
      case 6:
        return Undeploy();
      case 7:
      case 11:
        return PauseFlow(flow);
      case 12:
        return Blink(flow);
      case 8:
        return operations::ResumeFlows(session, flow).IgnoreError();
      case 9:
        return operations::Trigger(session, flow, {}).IgnoreError();
      case 10:
        if (world_.witnessed.empty()) return;
        return operations::CancelRun(session,
                                     operations::ShortId(session, world_.witnessed.back().id))
            .IgnoreError();
      default:
        const auto plan = operations::PlanBackfill(session, {flow, "6s", "now", Below(2) == 0});
        if (plan.ok()) operations::StartBackfill(session, *plan).IgnoreError();
    }
  }

  void StepClock(Duration by) {
    Deployment& latest = deployments_.back();
    if (latest.span.is_open()) latest.reached = std::max(latest.reached, world_.now());
    world_.StepClock(by);
    stepped_back_ -= std::min(by, absl::ZeroDuration());
    // A step that ends a lease early can let a run overlap with one that has yet to hear of it.
    checks_overlap_ &= !has_lease_;
    has_stepped_ = true;
  }

  void JumpOrCorrectClock() {
    const Duration by =
        ahead_by_ == absl::ZeroDuration() ? absl::Hours(2 + Below(9000)) : -ahead_by_;
    ahead_by_ += by;
    world_.StepClock(by);
    checks_overlap_ &= !has_lease_;
    has_stepped_ = true;
  }

  // Pauses everything and lets what is left run out, so that only what is stuck stays open.
  void End() {
    for (const char* flows : {"p/*", "o/*"})
      operations::PauseFlows(world_.session(), flows, "", "").IgnoreError();
    pauses_made_by_.push_back(world_.now());
    world_.Run(Seconds(3));
  }

  std::string Dump() {
    std::string dump = fmt::format("\nat {}, after:", WriteInstant(world_.now()));
    for (const std::string& event : events_) dump += "\n  " + event;
    for (const store::NamedRecord& record : world_.Records()) {
      dump += fmt::format("\n{} {}/{} {} {} x{}, attempt {}: {} on {} {}", record.id,
                          record.project, record.flow, NameOf(record.kind),
                          WriteInstant(record.scheduled_at), record.count, record.attempt,
                          NameOf(record.status), record.replica_name, record.reason);
    }
    return dump;
  }

  // While "p" goes on failing, and nothing else does.
  std::string CheckNeighbour() {
    if (!refuses_rows_) return "";
    world_.Run(Seconds(8) + stepped_back_);
    const auto is_recent = [&](const Record& record) {
      return absl::AbsDuration(world_.now() - record.last_instant()) <= Seconds(2);
    };
    const bool ticks = std::ranges::any_of(world_.Records(kNeighbourFlow.name), is_recent);
    return ticks ? "" : "a failing project holds up its neighbour";
  }

  std::string CheckKept() {
    if (!is_forgetful_) return "";
    store::Store& database = world_.session().database;
    const std::vector<StoredFlow> flows = store::ListFlows(database, "p").value();
    for (const StoredFlow& flow : flows) {
      for (const RunId id : {flow.health.last_success_run, flow.health.last_failure_run}) {
        if (id != 0 && !store::FindRun(database, id).value())
          return fmt::format("run {} was pruned, though it is the latest of its kind", id);
      }
    }
    return "";
  }

  std::string CheckEnd() {
    std::set<std::string> ticking;
    for (const store::NamedRecord& record : world_.Records()) {
      if (IsOpen(record.status))
        return fmt::format("run {} is stuck {}", record.id, NameOf(record.status));
      const Duration age = world_.now() - record.last_instant();
      if (age < absl::ZeroDuration() && record.status == RunStatus::kMissed &&
          record.kind == RunKind::kTick) {
        return fmt::format("record {} was missed in the future", record.id);
      }
      if (!record.entry.empty() && age >= absl::ZeroDuration() && age <= Seconds(5))
        ticking.insert(record.flow);
    }
    const bool is_deployed = deployments_.back().span.is_open();
    const bool is_silent = ticking.erase(kNeighbourFlow.name) == 0 ||
                           (is_deployed && ticking.size() < std::size(kFlows));
    return is_silent ? "a schedule has fallen silent" : "";
  }

  std::string CheckAccounts() {
    if (is_forgetful_) return "";
    // By flow, period and second.
    std::map<std::tuple<std::string, int, int64_t>, int> first_attempts;
    for (const store::NamedRecord& record : world_.Records()) {
      if (record.entry.empty() || record.attempt != 1) continue;
      const int period = std::atoi(record.entry.c_str() + record.entry.find_first_of("123456789"));
      if (record.last_instant() - record.scheduled_at != Seconds(period * (record.count - 1))) {
        return fmt::format("stretch {} has the wrong count", record.id);
      }
      for (int64_t i = 0; i < record.count; ++i) {
        const int64_t second = absl::ToUnixSeconds(record.scheduled_at) + i * period;
        const bool is_due = IsDue(record.flow, period, second);
        if (!is_due && record.kind != RunKind::kBackfill)
          return fmt::format("record {} was never due", record.id);
        if (++first_attempts[{record.flow, period, second}] > 1)
          return fmt::format("record {} is a second one", record.id);
      }
    }
    for (const FlowPlan& flow : {kFlows[0], kFlows[1], kFlows[2], kFlows[3], kNeighbourFlow}) {
      for (const auto& [version, span, reached] : DeploymentsOf(flow.name)) {
        const int64_t last = absl::ToUnixSeconds(std::min(span.until, world_.now()));
        const int period = flow.periods[version];
        for (int64_t second = absl::ToUnixSeconds(span.from) + 1; second <= last; ++second) {
          if (second % period != 0 || first_attempts.contains({flow.name, period, second}))
            continue;
          return fmt::format("{} has no record at {}", flow.name,
                             WriteInstant(absl::FromUnixSeconds(second)));
        }
      }
    }
    return "";
  }

  const std::vector<Deployment>& DeploymentsOf(const std::string& flow) const {
    return flow == kNeighbourFlow.name ? neighbour_deployments_ : deployments_;
  }

  bool IsDue(const std::string& name, int period, int64_t second) const {
    const FlowPlan& flow = PlanOf(name);
    return second % period == 0 &&
           std::ranges::any_of(DeploymentsOf(name), [&](const Deployment& one) {
             return flow.periods[one.version] == period &&
                    Span{one.span.from, std::max(one.span.until, one.reached)}.Contains(
                        absl::FromUnixSeconds(second));
           });
  }

  std::string CheckStarts() {
    std::set<RunId> started;
    std::set<std::tuple<std::string, std::string, Time>> ticks;
    for (const Witnessed& run : world_.witnessed) {
      const bool is_tick = run.kind == RunKind::kTick || run.kind == RunKind::kCatchUp;
      if (!started.insert(run.id).second ||
          (is_tick && !ticks.emplace(run.flow, run.entry, run.fire_at).second)) {
        return fmt::format("run {} was a second start", run.id);
      }
      if (run.started_at + run.turn.set_back < run.fire_at)
        return fmt::format("run {} started early", run.id);
    }
    return "";
  }

  // No step starts twice, but for the one at which a further attempt resumes.
  std::string CheckSteps() {
    std::map<RunId, RunId> resumes;
    for (const Record& record : world_.Records()) resumes[record.id] = record.resumes;
    for (const Witnessed& run : world_.witnessed) {
      if (run.has_started_afresh) resumes.erase(run.id);
    }
    std::map<RunId, int> last_steps;
    for (const Witnessed& run : world_.witnessed) {
      if (run.steps.empty()) continue;
      if (std::ranges::adjacent_find(run.steps, std::greater_equal()) != run.steps.end()) {
        return fmt::format("run {} repeated a step", run.id);
      }
      for (RunId earlier = resumes[run.id]; earlier != 0; earlier = resumes[earlier]) {
        if (run.steps.front() < last_steps[earlier])
          return fmt::format("run {} repeated a step of run {}", run.id, earlier);
      }
      last_steps[run.id] = run.steps.back();
    }
    return "";
  }

  std::string CheckTruth() {
    std::map<RunId, Record> records;
    for (const Record& record : world_.Records()) records[record.id] = record;
    std::set<RunId> started;
    for (const Witnessed& run : world_.witnessed) {
      started.insert(run.id);
      if (is_forgetful_ && !records.contains(run.id)) continue;
      const Record& record = records[run.id];
      // A cancel also holds for a run whose end never reached the store.
      const bool was_given_up = static_cast<const Process*>(run.server)->was_given_up;
      const bool was_cut_off = !run.server->alive || was_given_up;
      // A server that froze as it took the run up is seen to do so after its true successor.
      const bool is_successors =
          was_given_up && std::ranges::count(run.earlier_ends, record.status) > 0;
      const bool truthful = record.status == run.status || is_successors ||
                            record.status == RunStatus::kInterrupted ||
                            (record.status == RunStatus::kCancelled && was_cut_off);
      if (!truthful || record.scheduled_at != run.fire_at)
        return fmt::format("run {} has a false record", run.id);
    }
    for (const auto& [id, record] : records) {
      if (record.status == RunStatus::kSucceeded && !started.contains(id))
        return fmt::format("run {} never ran", id);
    }
    return "";
  }

  std::string CheckOverlap() {
    // Supervisors count by a clock that does not step.
    if (has_stepped_ && std::ranges::any_of(world_.witnessed, [](const Witnessed& run) {
          return run.kept_until > run.began;
        })) {
      return "";
    }
    for (const Witnessed& run : world_.witnessed) {
      if (!checks_overlap_ || run.flow == "pager") continue;
      const auto rival = [&](const Witnessed& other) {
        const bool same_group = run.flow <= "b" && other.flow <= "b";
        return (other.flow == run.flow || same_group) && other.began <= run.began &&
               run.began < other.ended;
      };
      if (std::ranges::count_if(world_.witnessed, rival) > PlanOf(run.flow).at_once) {
        return fmt::format("run {} overlapped", run.id);
      }
    }
    return "";
  }

  std::string CheckPauses() {
    if (has_stepped_ || is_forgetful_) return "";
    std::map<RunId, Record> records;
    for (const Record& record : world_.Records()) records[record.id] = record;
    for (const Witnessed& run : world_.witnessed) {
      const Record& record = records[run.id];
      if (record.kind == RunKind::kAlert) continue;
      const auto pauses = store::ListPauses(world_.session().database, record.flow_id).value();
      const auto holds = [&](const cronwright::Pause& pause) {
        // A turn that is under way goes by what it knew before.
        const Time made_by = *std::ranges::lower_bound(pauses_made_by_, pause.span.from);
        return made_by < run.turn.began && run.started_at < pause.span.until &&
               record.asked_at < pause.span.from;
      };
      if (std::ranges::any_of(pauses, holds)) {
        return fmt::format("run {} started in a pause", run.id);
      }
    }
    return "";
  }

  std::string CheckPlaces() {
    const auto is_labelled = [](const SimulatedRuns* server) {
      return static_cast<const Process*>(server)->labels == kLabels;
    };
    for (const Witnessed& run : world_.witnessed) {
      if (run.flow != "a" && run.flow != "d") continue;
      if (!is_labelled(run.server) || !std::ranges::all_of(run.earlier_servers, is_labelled))
        return fmt::format("run {} was on a replica without its label", run.id);
    }
    return "";
  }

  // That no tick goes without a record is for CheckAccounts.
  std::string CheckBlinks() {
    const bool was_undeployed =
        store::FindProject(world_.session().database, "p").value()->undeployed_version > 0;
    for (const auto& [flow, version, span] : absences_) {
      const std::vector<store::NamedRecord> records = world_.Records(flow);
      for (const Record& record : records) {
        if (record.version == version) return fmt::format("run {} had no flow", record.id);
        if (was_undeployed || is_forgetful_) continue;
        if (record.reason == scheduler::kFlowRemovedReason ||
            record.reason == "the flow is no longer deployed") {
          return fmt::format("record {} was lost in a blink", record.id);
        }
        const auto follows = [&](const Record& next) { return next.resumes == record.id; };
        if (flow == "d" && record.status == RunStatus::kFailed && record.try_number == 1 &&
            span.Contains(*record.finished_at) && std::ranges::none_of(records, follows)) {
          return fmt::format("run {} lost its retry in a blink", record.id);
        }
      }
    }
    return "";
  }

  std::mt19937_64 random_;
  const bool has_lease_;
  // Records are pruned, and the clock is set far ahead and back. Past ticks then cannot be counted.
  const bool is_forgetful_;
  // At times the store refuses the records or the logs of "p", which then fails.
  const bool has_bad_rows_;
  // Only some replicas have the label that two of the flows ask for.
  const bool is_mixed_;
  // Some runs stand for so many launches that their server leaves ticks unclaimed.
  const bool is_crowded_;
  const int replicas_;
  World world_;
  std::vector<Deployment> deployments_;
  std::vector<Deployment> neighbour_deployments_;
  std::vector<Absence> absences_;
  std::vector<std::string> events_;
  std::vector<Time> pauses_made_by_;
  Duration outage_until_;
  Duration stepped_back_;
  Duration ahead_by_;
  int freezes_ = 0;
  bool refuses_rows_ = false;
  bool checks_overlap_ = true;
  bool has_stepped_ = false;
};

TEST(SimulationTest, ThePromisesHoldInEveryHistory) { PlaySeeds<History>(500); }

TEST(SimulationTest, ASeedReplaysItsHistory) {
  const auto story_of = [](int64_t seed) {
    History history(seed, {});
    std::string story = history.Play();
    for (const Witnessed& run : history.world().witnessed)
      story += fmt::format("{} {} {}\n", run.id, run.flow, absl::FormatDuration(run.began));
    return story;
  };
  for (int64_t seed = 1; seed <= 6; ++seed) EXPECT_EQ(story_of(seed), story_of(seed));
}

bool IsCaught(const Sabotage& sabotage) { return IsCaughtAs<History>("", sabotage); }

// Only a tick that is committed in the middle of a deploy's transaction shows this.
TEST(SimulationTest, CatchesADeployThatDoesNotLockItsProject) {
  std::string lock;
  World world("2027-03-15 09:00:00");
  world.mishap = [&](std::string_view statement) {
    lock = statement;
    return Mishap::kNone;
  };
  world.Spawn(
      [](operations::Session& session) { store::LockProject(session.database, "p").value(); });
  world.Run({});
  const std::string columns = lock.substr(lock.find("RETURNING") + std::strlen("RETURNING"));
  EXPECT_TRUE(IsCaughtAs<History>("was never due",
                                  {{lock, "SELECT" + columns + " FROM projects WHERE name = $1"}}));
}

TEST(SimulationTest, CatchesAResumedAttemptThatStartsOver) {
  EXPECT_TRUE(
      IsCaughtAs<History>("repeated a step of", {{"WHERE p.run_id = $1", "WHERE p.run_id = -$1"}}));
}

TEST(SimulationTest, CatchesAFailingProjectThatIsNotContained) {
  EXPECT_TRUE(IsCaughtAs("holds up its neighbour", [](int64_t seed) {
    History history(4 * seed, {});
    history.world().blames_the_store = true;
    return history.Play();
  }));
}

TEST(SimulationTest, CatchesPruningOfWhatMustBeKept) {
  EXPECT_TRUE(IsCaughtAs<History>("was pruned",
                                  {{"r.id IN (h.last_success_run, h.last_failure_run)", "0"}}));
}

TEST(SimulationTest, CatchesABrokenFence) {
  EXPECT_TRUE(IsCaught({{"accounted_through = $3 WHERE name = $1 AND epoch = $2",
                         "accounted_through = $3 WHERE name = $1 AND $2 = $2"}}));
}

TEST(SimulationTest, CatchesASlotThatIsFreedWhileItsCommandIsKept) {
  EXPECT_TRUE(IsCaught({{"r.survive, r.stop_grace, p.kind", "0, r.stop_grace, p.kind"}}));
}

TEST(SimulationTest, CatchesProgressThatIsNotWithdrawn) {
  EXPECT_TRUE(IsCaught({{"SET state = excluded.state", "SET state = state"}}));
}

TEST(SimulationTest, CatchesAnOfferThatAnyReplicaTakes) {
  EXPECT_TRUE(IsCaught({{"offered_to = $1", "$1 = $1"}, {"r.offered_to = $4", "$4 = $4"}}));
}

TEST(SimulationTest, CatchesASleepingRunThatAnyReplicaTakesUp) {
  // Every orphan passes for an alert.
  EXPECT_TRUE(IsCaught({{"r.kind, s.run_id", "5, s.run_id"}}));
}

TEST(SimulationTest, CatchesABrokenClaim) {
  // Every claim is taken, and a new leader is told of none.
  EXPECT_TRUE(IsCaught({{"OR FAIL INTO runs", "OR REPLACE INTO runs"},
                        {"?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING",
                         "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"},
                        {"AND r.entry_id IS NOT NULL", "AND 0"}}));
}

}  // namespace
}  // namespace cronwright::engine
