// Stories of flows that follow flows, on a virtual clock that starts at 08:59:30.

#include <set>

#include <gmock/gmock.h>

#include "engine/testing/story.h"
#include "operations/names.h"
#include "operations/projects/deploy.h"
#include "operations/runs/control.h"
#include "operations/runs/downstream.h"
#include "operations/runs/pruned_above.h"

namespace cronwright::engine {
namespace {

using absl::Hours;
using absl::Minutes;

// With true, the followers are in another project than the flow `load`.
class ChainTest : public EngineTest, public testing::WithParamInterface<bool> {
 protected:
  ChainTest() {
    world_.behaviour = [this](const Witnessed& run) {
      if (run.flow == "pager") return World::Behaviour();
      return World::Behaviour{
          Minutes(5), failing_.contains(run.flow) ? RunStatus::kFailed : RunStatus::kSucceeded};
    };
  }

  void DeployChain(const std::string& load, const std::vector<std::string>& followers) {
    const auto project = [](const char* name, const std::string& flows) {
      return fmt::format("service: {{name: {}, alert: pager}}\nflows:{}{}", name, flows, kPager);
    };
    const std::string head = fmt::format("\n  - {{name: load, run: x, {}}}", load);
    std::string rest;
    for (const std::string& flow : followers) rest += fmt::format("\n  - {{run: x, {}}}", flow);
    if (GetParam()) world_.Deploy(project("q", rest));
    world_.Deploy(project("p", GetParam() ? head : head + rest));
    server_ ? world_.Run({}) : Restart();
  }

  void Retry(const std::string& flow) {
    const std::string run = operations::ShortId(session_, world_.RunsOf(flow).front().id);
    ASSERT_TRUE(operations::RetryRun(session_, run, {}, {}).ok());
  }

  void Rerun(operations::BackfillRequest request) {
    request.to = "now";
    auto plans = operations::PlanBackfills(session_, request).value();
    ASSERT_TRUE(operations::FollowChains(session_, request, plans).ok());
    for (const auto& plan : plans) ASSERT_TRUE(operations::StartBackfill(session_, plan).ok());
  }

  std::string Reason(const std::string& flow) { return world_.Records(flow).back().reason; }

  std::set<std::string> failing_;
};

constexpr char kAtNine[] = "schedule: '0 9 * * *'";
constexpr char kEachHour[] = "schedule: '0 * * * *'";
constexpr char kFollowsLoad[] = "name: f, after: p/load";

TEST_P(ChainTest, ARetryHoursLaterReleasesTheWholeChain) {
  failing_ = {"load"};
  DeployChain(kAtNine, {"name: mid, after: p/load, catchUp: false", "name: f, after: mid"});
  world_.Run(Hours(1));
  EXPECT_THAT(Why("09:00"), testing::ContainsRegex("^waiting for ./mid 09:00.*, which waits for "
                                                   "p/load 09:00.*, which failed: it broke"));
  ASSERT_TRUE(operations::Trigger(session_, "load", {}).ok());
  world_.Run(Minutes(10));
  EXPECT_EQ(operations::GetOverview(session_)->problems.at(0).run, world_.RunsOf("load")[0].id);
  Outage(Hours(3) - Minutes(10));
  failing_ = {};
  ASSERT_TRUE(operations::Trigger(session_, "load", {}).ok());
  world_.Run(Minutes(10));
  EXPECT_EQ(History(), "09:00 queued");
  EXPECT_EQ(Alerts(), "failed");
  EXPECT_THAT(operations::GetOverview(session_)->problems.at(0).message,
              testing::HasSubstr("a triggered run releases no follower"));
  Retry("load");
  world_.Run(Hours(1));
  EXPECT_EQ(Starts("mid"), "09:00@13:14:30");
  EXPECT_EQ(Starts(), "09:00@13:19:30");
}

TEST_P(ChainTest, AnEarlierSuccessReleasesNothingAndOneCauseMakesOneAlert) {
  DeployChain(kAtNine, {kFollowsLoad, "name: g, after: f, expect: 30h"});
  world_.Run(Hours(2));
  failing_ = {"load"};
  world_.Run(Hours(47));
  EXPECT_EQ(History(), "09:00 succeeded, 09:00 missed, 09:00 queued");
  EXPECT_EQ(History("g"), "09:00 succeeded, 09:00 missed, 09:00 queued");
  EXPECT_THAT(world_.Records("f")[1].reason,
              testing::ContainsRegex("^waited 24h for p/load 09:00 UTC, which failed$"));
  EXPECT_EQ(Alerts(), "failed");
}

TEST_P(ChainTest, AWaitThatNobodyHasHeardOfAlertsOnce) {
  DeployChain(kAtNine, {"name: f, after: {flows: p/load, within: 2m}",
                        "name: g, after: {flows: f, within: 2m}"});
  world_.Run(Hours(1));
  EXPECT_EQ(History() + ", " + History("g"), "09:00 missed, 09:00 missed");
  EXPECT_EQ(Alerts(), "missed");
  EXPECT_EQ(Reason("f"), "waited 2m for p/load 09:00 UTC, which was still running");
}

TEST_P(ChainTest, AFollowerAlertsBehindAFailureThatAfterFailuresKeptQuiet) {
  failing_ = {"load"};
  DeployChain("schedule: '0 9 * * *', alert: {flow: pager, afterFailures: 3}",
              {"name: f, after: {flows: p/load, within: 1h}"});
  world_.Run(Hours(2));
  EXPECT_EQ(Alerts("flow"), GetParam() ? "q/f" : "p/f");
}

TEST_P(ChainTest, ATickOnAnotherClockIsGivenWithItsZone) {
  failing_ = {"load"};
  DeployChain("schedule: '0 10 * * *', timezone: Europe/Berlin",
              {"name: f, schedule: '30 9 * * *', after: {flows: p/load, within: 1h}"});
  world_.Run(Hours(1));
  EXPECT_EQ(world_.Records("f").back().waiting_for, "p/load 10:00 CET");
  EXPECT_THAT(Why("09:30"), testing::StartsWith("waiting for p/load 10:00 CET, which failed"));
  world_.Run(Hours(1));
  EXPECT_EQ(Reason("f"), "waited 1h for p/load 09:00 UTC, which failed");
}

TEST_P(ChainTest, ABackfillBehindAPrunedRecordIsRefused) {
  DeployChain("schedule: '*/10 * * * *', retain: {runs: 1}", {kFollowsLoad});
  world_.Run(Hours(2));
  Outage(Minutes(1));
  const auto refusal = [&](const char* from) {
    const auto plan =
        operations::PlanBackfill(session_, {.flow = "f", .from = from, .to = "now", .force = true});
    return operations::RefusePrunedAbove(session_, plan.value());
  };
  EXPECT_THAT(refusal("09:00").ToString(), testing::HasSubstr("follows p/load, whose records"));
  EXPECT_TRUE(refusal("10:50").ok());
}

TEST_P(ChainTest, CancellingABackfillTakesItsRerunAndSparesALaterOne) {
  DeployChain("schedule: '0 12 * * *', survive: false, onInterrupt: rerun", {kFollowsLoad});
  const auto start = [&](const char* day) {
    const auto plan = operations::PlanBackfill(session_, {.flow = "load", .from = day, .to = day});
    return operations::StartBackfill(session_, plan.value()).value();
  };
  const operations::BackfillRuns first = start("2027-03-13 12:00");
  world_.Run(Minutes(1));
  Outage(Minutes(1));
  start("2027-03-14 12:00");
  EXPECT_EQ(operations::CancelBackfill(session_, "load", first).value(), 1);
  world_.Run(Hours(1));
  EXPECT_EQ(History("load"),
            "12:00 backfill interrupted, 12:00 backfill cancelled, 12:00 backfill succeeded");
}

TEST_P(ChainTest, ACleanUpWaitsForTheLastTryAndTakesAnyEnd) {
  failing_ = {"load"};
  DeployChain("schedule: '0 9 * * *', retry: {attempts: 2, delay: 10m}",
              {"name: f, after: {flows: p/load, when: ended}", "name: mid, after: p/load",
               "name: g, after: {flows: mid, when: ended}"});
  world_.Run(Hours(24) + Minutes(1));
  EXPECT_EQ(Starts(), "09:00@09:20");
  EXPECT_EQ(History("g"), "09:00 running, 09:00 queued");
}

TEST_P(ChainTest, AScheduledFollowerWaitsForTheLatestTickOfEachFlow) {
  DeployChain(kEachHour, {"name: other, schedule: '2 9 * * *'",
                          "name: f, schedule: '3 9,12 * * *', after: [p/load, other]",
                          "name: g, schedule: '1 9 * * *', after: other"});
  world_.Run(Hours(4));
  EXPECT_EQ(Starts(), "09:03@09:07 12:03@12:05");
  EXPECT_EQ(History("g"), "09:01 queued");
}

TEST_P(ChainTest, AFlowThatHasEndedOrIsInactiveReleasesNothing) {
  const std::string follower = "name: f, schedule: '30 * * * *', after: p/load";
  DeployChain("schedule: '0 9 * * *', endAt: '2027-03-15 10:00'", {follower});
  world_.Run(Hours(2));
  EXPECT_THAT(Why("10:30"), testing::StartsWith("waiting for p/load, which is past its endAt"));
  DeployChain("schedule: '0 9 * * *', active: false", {follower});
  world_.Run(Hours(1));
  EXPECT_EQ(History(), "09:30 succeeded, 10:30 queued, 11:30 queued");
  EXPECT_EQ(Problems(), "broken-chain");
}

TEST_P(ChainTest, SourcesThatShareAnInstantReleaseOneTickTogether) {
  DeployChain(
      "overlap: queue, sources: [{name: a, settings: {schedule: '0 9 * * *'}}, "
      "{name: b, settings: {schedule: '0 9 * * *'}}, {name: c, settings: {schedule: '0 * * * *'}}]",
      {kFollowsLoad, "name: g, after: f"});
  world_.Run(Hours(2) - Minutes(1));
  EXPECT_EQ(Starts(), "09:00@09:15 10:00@10:05");
  EXPECT_EQ(Starts("g"), "09:00@09:20 10:00@10:10");
}

TEST_P(ChainTest, TicksFollowAnEditOfTheScheduleAbove) {
  DeployChain(kEachHour, {kFollowsLoad});
  world_.Run(Minutes(2));
  DeployChain("schedule: '30 11 * * *', timezone: Europe/Berlin", {kFollowsLoad});
  world_.Run(Hours(3));
  EXPECT_EQ(Starts(), "09:00@09:05 10:30@10:35");
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  world_.Run(Hours(48));
  EXPECT_EQ(History(), "09:00 succeeded, 10:30 succeeded");
}

TEST_P(ChainTest, APausePassesDownAndAFollowersOwnAppliesAtItsRelease) {
  DeployChain(kEachHour, {kFollowsLoad, "name: g, after: f"});
  ASSERT_TRUE(operations::PauseFlows(session_, "f", "09:03", "").ok());
  world_.Run(Minutes(30));
  ASSERT_TRUE(operations::PauseFlows(session_, "load", "", "private").ok());
  world_.Run(Hours(2));
  // Ticks that are skipped before they have a record join one stretch.
  EXPECT_THAT(History("g"), testing::AnyOf("09:00 succeeded, 10:00 skipped, 11:00 skipped",
                                           "09:00 succeeded, 10:00 skipped x2"));
  EXPECT_EQ(Reason("f"), "paused along with p/load");
}

TEST_P(ChainTest, TicksThatWereMissedAboveWaitForABackfill) {
  DeployChain("schedule: '0 * * * *', catchUp: latest", {kFollowsLoad});
  Outage(Hours(2) + Minutes(20));
  world_.Run(Minutes(15));
  EXPECT_EQ(History(), "09:00 catch-up queued, 10:00 catch-up queued, 11:00 catch-up succeeded");
  Rerun({.flow = "load", .only_missed = true});
  world_.Run(Minutes(20));
  EXPECT_EQ(Starts(), "11:00@11:24:30 09:00@11:39:30 10:00@11:44:30");
}

TEST_P(ChainTest, PruningKeepsTheTickThatOneStillWaitsFor) {
  failing_ = {"other"};
  DeployChain("schedule: '*/10 * * * *', retain: {runs: 1}",
              {"name: other, schedule: '0 9 * * *'",
               "name: f, schedule: '25 9 * * *', after: [p/load, other]"});
  world_.Run(Hours(2));
  Outage(Minutes(1));
  EXPECT_THAT(History("load"), testing::StartsWith("09:20 succeeded"));
  failing_ = {};
  Retry("other");
  world_.Run(Hours(1));
  EXPECT_EQ(History(), "09:25 succeeded");
  EXPECT_LT(world_.Records("load").size(), 4);
}

TEST_P(ChainTest, DownstreamRunsAgainOnlyBehindANewSuccess) {
  DeployChain(kAtNine, {kFollowsLoad, "name: g, schedule: '30 9 * * *', after: f"});
  world_.Run(Hours(1));
  const operations::BackfillRequest again{
      .flow = "load", .from = "09:00", .force = true, .downstream = true};
  Rerun(again);
  world_.Run(Hours(1));
  EXPECT_EQ(Starts("g"), "09:30 09:30@10:09:30");
  failing_ = {"load"};
  Rerun(again);
  world_.Run(Hours(1));
  EXPECT_EQ(History("g"), "09:30 succeeded, 09:30 backfill succeeded, 09:30 backfill skipped");
}

TEST_P(ChainTest, ABackfillTakesFailedTicksSeveralAtOnce) {
  failing_ = {"load"};
  DeployChain("schedule: '0 * * * *', workers: 3, payload: event.lastSuccessAt", {kFollowsLoad});
  world_.Run(Hours(4));
  failing_ = {};
  world_.Run(Minutes(30));
  Rerun({.flow = "load", .only_failed = true, .parallel = 5});
  world_.Run(Minutes(20));
  EXPECT_EQ(Starts(), "13:00@13:05 09:00@13:34:30 10:00@13:34:30 11:00@13:34:30 12:00@13:39:30");
  std::vector<std::string> last_successes;
  for (const Witnessed& run : world_.RunsOf("load")) {
    if (run.kind != RunKind::kBackfill) continue;
    last_successes.push_back(run.last_success_tick ? Clock(*run.last_success_tick) : "none");
  }
  EXPECT_EQ(Join(last_successes, " "), "none none none 11:00");
}

INSTANTIATE_TEST_SUITE_P(Projects, ChainTest, testing::Bool(), [](const auto& info) {
  return info.param ? "AcrossProjects" : "InOneProject";
});

}  // namespace
}  // namespace cronwright::engine
