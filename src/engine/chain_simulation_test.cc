// Random graphs of flows in three projects, under random troubles. No tick may start before what it
// follows, and none may be left waiting.

#include <array>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "base/text.h"
#include "engine/testing/seeds.h"
#include "engine/testing/world.h"
#include "operations/names.h"
#include "operations/projects/deploy.h"
#include "operations/runs/control.h"
#include "operations/runs/downstream.h"

namespace cronwright::engine {
namespace {

using absl::Milliseconds;
using absl::Seconds;

constexpr const char* kChainProjects[] = {"p", "q", "r"};
constexpr int kChainFlows = 6;
constexpr Duration kLongestWait = Seconds(25);

struct ChainFlow {
  std::string name;
  std::string project;
  /// In seconds, for each of the two versions of its project. Zero if it has another's ticks.
  int periods[2] = {};
  std::vector<int> after;
  bool takes_any_end = false;
  std::string settings;
};

class ChainHistory {
 public:
  ChainHistory(int64_t seed, const Sabotage& sabotage)
      : random_(seed), world_(seed, /*has_lease=*/seed % 3 != 0, sabotage) {
    for (int i = 0; i < kChainFlows; ++i) flows_.push_back(RandomFlow(i));
    world_.behaviour = [this](const Witnessed&) {
      return World::Behaviour{Milliseconds(Below(4) == 0 ? Below(3000) : Below(50)),
                              Below(7) == 0 ? RunStatus::kFailed : RunStatus::kSucceeded};
    };
  }

  // Returns the first promise that was broken; empty if none was.
  std::string Play() {
    for (int i = 0, first = Below(3); i < 3; ++i) Deploy(kChainProjects[(first + i) % 3], 0);
    world_.mishap = [this](std::string_view statement) { return NextMishap(statement); };
    for (int event = 0; event < 8; ++event) {
      KeepServers();
      world_.Run(Milliseconds(Below(3000)));
      if (Below(2) == 0) world_.RunIntoTurn();
      Disturb();
    }
    world_.Calm();
    world_.behaviour = nullptr;
    for (const char* project : kChainProjects) Deploy(project, versions_[project]);
    KeepServers();
    world_.Run(Seconds(9));
    if (std::string broken = CheckNoneWaitsInVain(); !broken.empty()) return broken + Dump();
    for (const char* project : kChainProjects) {
      operations::PauseFlows(world_.session(), std::string(project) + "/*", "", "").IgnoreError();
    }
    world_.Run(kLongestWait + Seconds(12));
    for (const auto check :
         {&ChainHistory::CheckNoneIsLeft, &ChainHistory::CheckOrder, &ChainHistory::CheckTicks}) {
      if (std::string broken = (this->*check)(); !broken.empty()) return broken + Dump();
    }
    return "";
  }

 private:
  int Below(int bound) { return static_cast<int>(random_() % bound); }

  ChainFlow RandomFlow(int number) {
    ChainFlow flow{.name = fmt::format("f{}", number), .project = kChainProjects[Below(3)]};
    for (int i = 0, count = number == 0 ? 0 : Below(3) + (Below(4) != 0 ? 1 : 0); i < count; ++i) {
      if (const int other = Below(number); std::ranges::count(flow.after, other) == 0) {
        flow.after.push_back(other);
      }
    }
    if (flow.after.empty() || Below(3) == 0) {
      for (int& period : flow.periods) period = 2 + Below(3);
    }
    flow.takes_any_end = Below(5) == 0;
    constexpr const char* kSettings[] = {"", ", retry: {attempts: 2, delay: 1s}", ", overlap: skip",
                                         ", overlap: queue, onInterrupt: rerun",
                                         ", catchUp: false"};
    flow.settings = kSettings[Below(std::size(kSettings))];
    if (flow.after.empty()) return flow;
    std::vector<std::string> names;
    names.reserve(flow.after.size());
    for (const int other : flow.after)
      names.push_back(flows_[other].project + "/" + flows_[other].name);
    flow.settings +=
        fmt::format(", after: {{flows: [{}], within: {}, when: {}}}", Join(names, ", "),
                    WriteDuration(Below(3) == 0 ? Seconds(4) : kLongestWait),
                    flow.takes_any_end ? "ended" : "succeeded");
    return flow;
  }

  void Deploy(const std::string& project, int version) {
    std::string text = fmt::format(
        "service: {{name: {}}}\ndefaults: {{survive: false}}\nflows:\n  - {{name: idle, run: x}}\n",
        project);
    for (const ChainFlow& flow : flows_) {
      if (flow.project != project) continue;
      const int period = flow.periods[version];
      text += fmt::format("  - {{name: {}, run: x{}{}}}\n", flow.name,
                          period == 0 ? "" : fmt::format(", schedule: '@every {}s'", period),
                          flow.settings);
    }
    versions_[project] = version;
    texts_[project] = text;
    world_.Deploy(text);
  }

  Mishap NextMishap(std::string_view statement) {
    const bool crucial = statement == "COMMIT" || statement.starts_with("BEGIN");
    if (Below(crucial ? 60 : 600) != 0) return Mishap::kNone;
    world_.freeze_time = Milliseconds(Below(5000));
    const auto mishap = static_cast<Mishap>(1 + Below(5));
    return mishap == Mishap::kFreeze && ++freezes_ > 2 ? Mishap::kReplyLost : mishap;
  }

  // Two servers share one project, so leaders differ and runs end away from theirs.
  void KeepServers() {
    const std::vector<std::string> served[] = {{"p", "q"}, {"q", "r"}};
    for (size_t i = 0; i < servers_.size(); ++i) {
      if (!servers_[i] || !servers_[i]->alive || servers_[i]->stopping)
        servers_[i] = &world_.Boot(served[i]);
    }
  }

  // A failure here is a refusal, as of a flow that is not deployed, and part of the history.
  void Disturb() {
    operations::Session& session = world_.session();
    const ChainFlow& flow = flows_[Below(kChainFlows)];
    Process& server = *servers_[Below(2)];
    const int event = Below(10);
    events_.push_back(fmt::format("{} event {} {}", WriteInstant(world_.now()), event, flow.name));
    const auto recent_run = [&] {
      const int back = Below(std::clamp<int>(world_.witnessed.size(), 1, 6));
      return world_.witnessed.empty()
                 ? ""
                 : operations::ShortId(session, std::next(world_.witnessed.rbegin(), back)->id);
    };
    switch (event) {
      case 0:
        server.Crash();
        return world_.Run(Milliseconds(Below(8000)));
      case 1:
        return server.BeginStopping();
      case 2:
      case 3:
        return Deploy(flow.project, Below(2));
      case 4:
        undeployed_.insert(flow.project);
        return operations::Undeploy(session, flow.project).IgnoreError();
      case 5:
        return operations::PauseFlows(session, flow.name, "4s", "").IgnoreError();
      case 6:
        return operations::Trigger(session, flow.name, {}).IgnoreError();
      case 7:
        return operations::RetryRun(session, recent_run(), {}, {}).IgnoreError();
      case 8:
        return operations::CancelRun(session, recent_run()).IgnoreError();
      default:
        return Backfill(flow).IgnoreError();
    }
  }

  Status Backfill(const ChainFlow& flow) {
    const operations::BackfillRequest request{.flow = flow.name,
                                              .from = "6s",
                                              .to = "now",
                                              .force = Below(2) == 0,
                                              .parallel = 1 + Below(3),
                                              .downstream = Below(3) != 0};
    ASSIGN_OR_RETURN(auto plans, operations::PlanBackfills(world_.session(), request));
    RETURN_IF_ERROR(operations::FollowChains(world_.session(), request, plans));
    for (const auto& plan : plans)
      RETURN_IF_ERROR(operations::StartBackfill(world_.session(), plan).status());
    return OkStatus();
  }

  const ChainFlow* FlowOf(const std::string& name) const {
    const auto flow = std::ranges::find(flows_, name, &ChainFlow::name);
    return flow == flows_.end() ? nullptr : &*flow;
  }

  // By the first records that the schedulers made, with a tick twice if it has two.
  std::multiset<Time> DueTicks(const ChainFlow& flow) {
    std::multiset<Time> ticks;
    for (const Record& record : world_.Records(flow.name)) {
      if (record.entry_id == 0 || record.attempt != 1 || record.kind == RunKind::kBackfill)
        continue;
      const Duration step =
          (record.last_instant() - record.scheduled_at) / std::max<int64_t>(1, record.count - 1);
      for (int64_t i = 0; i < record.count; ++i) ticks.insert(record.scheduled_at + i * step);
    }
    return ticks;
  }

  static Time LatestBy(const std::multiset<Time>& ticks, Time instant) {
    const auto later = ticks.upper_bound(instant);
    return later == ticks.begin() ? absl::InfinitePast() : *std::prev(later);
  }

  std::string CheckNoneWaitsInVain() {
    const std::vector<store::NamedRecord> records = world_.Records();
    for (const store::NamedRecord& record : records) {
      if (record.status != RunStatus::kQueued || record.kind == RunKind::kBackfill ||
          record.waiting_for.str().find('/') == std::string::npos ||
          record.waiting_for.str().find("no tick") != std::string::npos) {
        continue;
      }
      const auto has_succeeded = [&](int other) {
        const Time tick = LatestBy(DueTicks(flows_[other]), record.scheduled_at);
        return std::ranges::any_of(records, [&](const store::NamedRecord& run) {
          return run.flow == flows_[other].name && run.entry_id != 0 && run.scheduled_at == tick &&
                 run.status == RunStatus::kSucceeded && run.finished_at < world_.now() - Seconds(2);
        });
      };
      if (std::ranges::all_of(FlowOf(record.flow)->after, has_succeeded)) {
        return fmt::format("record {} waits for what has succeeded", record.id);
      }
    }
    return "";
  }

  std::string CheckNoneIsLeft() {
    const std::vector<store::NamedRecord> records = world_.Records();
    for (const store::NamedRecord& record : records) {
      // The last pause has no end, and holds what had been asked for before it. A rerun below waits
      // for as long as that is open.
      const auto is_awaited = [&](const store::NamedRecord& above) {
        return above.asked_at && IsOpen(above.status) &&
               above.scheduled_at <= record.scheduled_at &&
               record.waiting_for.str().find("/" + above.flow + " ") != std::string::npos;
      };
      if (record.asked_at &&
          (record.waiting_for == "the pause to end" || std::ranges::any_of(records, is_awaited)))
        continue;
      if (IsOpen(record.status) && record.scheduled_at < world_.now() - kLongestWait - Seconds(6)) {
        return fmt::format("record {} is left {}", record.id, NameOf(record.status));
      }
    }
    return "";
  }

  // Whether a tick of `followed` from `first` to the run's own had let the run go when it began.
  bool WasReleased(const Witnessed& run, const ChainFlow& followed, Time first, Time last) {
    const bool takes_any_end = FlowOf(run.flow)->takes_any_end;
    const auto is_run_over = [&](const Witnessed& other) {
      return other.flow == followed.name && other.kind != RunKind::kManual &&
             first <= other.fire_at && other.fire_at <= last && other.ended <= run.began &&
             (takes_any_end || other.status == RunStatus::kSucceeded);
    };
    const auto never_ran = [&](const Record& record) {
      return record.scheduled_at <= last && first <= record.last_instant() &&
             !IsOpen(record.status) &&
             (!record.started_at || record.status == RunStatus::kInterrupted);
    };
    return std::ranges::any_of(world_.witnessed, is_run_over) ||
           (takes_any_end && std::ranges::any_of(world_.Records(followed.name), never_ran));
  }

  std::string CheckOrder() {
    std::vector<std::multiset<Time>> due;
    due.reserve(flows_.size());
    for (const ChainFlow& flow : flows_) due.push_back(DueTicks(flow));
    std::set<RunId> without_tick;
    for (const Record& record : world_.Records()) {
      if (record.entry_id == 0) without_tick.insert(record.id);
    }
    std::set<std::pair<std::string, Time>> started;
    for (const Witnessed& run : world_.witnessed) {
      if (without_tick.contains(run.id)) continue;
      const bool is_first = run.kind == RunKind::kTick || run.kind == RunKind::kCatchUp;
      if (is_first && !started.emplace(run.flow, run.fire_at).second) {
        return fmt::format("run {} was a second start", run.id);
      }
      for (const int other : FlowOf(run.flow)->after) {
        // A backfill may follow a later tick, from a time when the other flow had no schedule.
        const Time tick = LatestBy(due[other], run.fire_at);
        if (WasReleased(run, flows_[other], tick, is_first ? tick : run.fire_at)) continue;
        return fmt::format("run {} started before {}", run.id, flows_[other].name);
      }
    }
    return "";
  }

  std::string CheckTicks() {
    for (const ChainFlow& flow : flows_) {
      if (flow.periods[0] != 0) continue;
      const std::multiset<Time> own = DueTicks(flow);
      const std::multiset<Time> above = DueTicks(flows_[flow.after.front()]);
      if (undeployed_.contains(flow.project) ? std::ranges::includes(above, own) : own == above)
        continue;
      return flow.name + " has not the ticks of the flow that it follows";
    }
    return "";
  }

  std::string Dump() {
    std::string dump = fmt::format("\nat {}\n", WriteInstant(world_.now()));
    for (const auto& [project, text] : texts_) dump += text;
    dump += Join(events_, "\n");
    for (const store::NamedRecord& record : world_.Records()) {
      dump += fmt::format("\n{} {} {} {} x{}, attempt {}: {} {}{}", record.id, record.flow,
                          NameOf(record.kind), WriteInstant(record.scheduled_at), record.count,
                          record.attempt, NameOf(record.status), record.reason, record.waiting_for);
    }
    return dump;
  }

  std::mt19937_64 random_;
  World world_;
  std::vector<ChainFlow> flows_;
  std::array<Process*, 2> servers_ = {};
  std::map<std::string, int> versions_;
  std::map<std::string, std::string> texts_;
  std::set<std::string> undeployed_;
  std::vector<std::string> events_;
  int freezes_ = 0;
};

TEST(ChainSimulationTest, ThePromisesHoldDownEveryChain) { PlaySeeds<ChainHistory>(200); }

TEST(ChainSimulationTest, CatchesAnEarlierTickThatReleasesALaterOne) {
  EXPECT_TRUE(IsCaughtAs<ChainHistory>("started before",
                                       {{"r.scheduled_at = t.at AND r.entry_id = t.entry",
                                         "r.scheduled_at <= t.at AND r.entry_id = t.entry"}}));
}

TEST(ChainSimulationTest, CatchesNewsThatNeverReachesAnotherProject) {
  EXPECT_TRUE(IsCaughtAs<ChainHistory>(
      "waits for what has succeeded",
      {{"stage FROM tick_notices WHERE", "stage FROM tick_notices WHERE 0 AND"}}));
}

}  // namespace
}  // namespace cronwright::engine
