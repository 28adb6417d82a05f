// Stories of one engine, on a virtual clock.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "engine/testing/world.h"
#include "expr/json.h"
#include "operations/backfill.h"
#include "operations/control.h"
#include "operations/deploy.h"
#include "operations/names.h"
#include "operations/status.h"
#include "operations/why.h"

namespace cronwright::engine {
namespace {

using absl::Hours;
using absl::Minutes;
using absl::Seconds;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kPager[] = "\n  - {name: pager, run: x}";

std::string Clock(Time time) {
  const bool whole_minute = absl::ToUnixSeconds(time) % 60 == 0;
  return absl::FormatTime(whole_minute ? "%H:%M" : "%H:%M:%S", time, absl::UTCTimeZone());
}

class EngineTest : public testing::Test {
 protected:
  // Deploys the flow "f" with these settings, and starts a server.
  void Serve(const std::string& settings, const std::string& more = "") {
    Deploy(settings, more);
    Restart();
  }

  void Deploy(const std::string& settings, const std::string& more = "") {
    world_.Deploy(fmt::format("flows:\n  - {{name: f, run: x, {}}}{}", settings, more));
    world_.Run({});
  }

  void Restart() {
    server_ = &world_.Boot();
    world_.Run({});
  }

  void Outage(Duration length) {
    server_->Crash();
    world_.Run(length);
    Restart();
  }

  void RunsTake(Duration duration, RunStatus status = RunStatus::kSucceeded) {
    world_.behaviour = [=](const Witnessed& run) {
      return run.flow == "pager" ? World::Behaviour() : World::Behaviour{duration, status};
    };
  }

  // As "09:00 succeeded, 09:15 missed x3, 10:00 catch-up running".
  std::string History(const std::string& flow = "f") {
    std::vector<std::string> parts;
    for (const Record& record : world_.Records(flow)) {
      parts.push_back(fmt::format(
          "{} {}{}{}", Clock(record.scheduled_at),
          record.kind == RunKind::kTick ? "" : std::string(NameOf(record.kind)) + " ",
          NameOf(record.status), record.count > 1 ? fmt::format(" x{}", record.count) : ""));
    }
    return Join(parts, ", ");
  }

  // As "09:00@09:05": each run's tick, and its start where that differs.
  std::string Starts(const std::string& flow = "f") {
    std::vector<std::string> parts;
    for (const Witnessed& run : world_.RunsOf(flow)) {
      parts.push_back(Clock(run.fire_at) +
                      (run.started_at == run.fire_at ? "" : "@" + Clock(run.started_at)));
    }
    return Join(parts, " ");
  }

  std::string Alerts(const char* field = "cause") {
    std::vector<std::string> parts;
    for (const Witnessed& run : world_.RunsOf("pager"))
      parts.push_back(expr::ToText(*run.input.Find("body")->Find(field)));
    return Join(parts, ", ");
  }

  std::string Problems() {
    const operations::Overview overview = operations::GetOverview(session_).value();
    std::vector<std::string> causes;
    causes.reserve(overview.problems.size());
    for (const operations::Problem& problem : overview.problems) causes.push_back(problem.cause);
    return Join(causes, ", ");
  }

  std::string Why(const std::string& at) {
    return Join(operations::Why(session_, "f", at).value().sentences, " | ");
  }

  int64_t Backfill(operations::BackfillRequest request) {
    request.flow = "f";
    request.to = "now";
    return operations::StartBackfill(session_, operations::PlanBackfill(session_, request).value())
        .value()
        .count;
  }

  World world_{"2027-03-15 08:59:30"};
  operations::Session& session_ = world_.session();
  Process* server_ = nullptr;
};

TEST_F(EngineTest, CatchesUpAShortOutageInFull) {
  Serve("schedule: '*/15 * * * *'");
  world_.Run(Minutes(5));
  Outage(Minutes(30));
  EXPECT_EQ(History(), "09:00 succeeded, 09:15 catch-up succeeded, 09:30 catch-up succeeded");
  EXPECT_EQ(Problems(), "");
}

TEST_F(EngineTest, CatchesUpTheLastHourAndRecordsTheRestAsMissed) {
  Serve("schedule: '*/15 * * * *'");
  world_.Run(Minutes(5));
  Outage(Hours(3));
  EXPECT_EQ(Starts(), "09:00 11:15@12:04:30 11:30@12:04:30 11:45@12:04:30 12:00@12:04:30");
  EXPECT_THAT(History(), StartsWith("09:00 succeeded, 09:15 missed x8, 11:15 catch-up"));
  EXPECT_EQ(Why("10:00"), "missed: no server from 09:04 to 12:04, outside the 1h catch-up window");
  EXPECT_THAT(Why("10:01"), StartsWith("not due: "));
  EXPECT_EQ(Problems(), "missed");
}

TEST_F(EngineTest, AYearOfDowntimeIsOneRecordAndTheNewestSixtyRun) {
  Serve("schedule: '* * * * * *'");
  RunsTake(Seconds(3));
  Outage(Hours(365 * 24));
  world_.Run(Seconds(2));
  // A crash in the middle of catching up repeats nothing.
  Outage(Seconds(1));
  world_.Run(Minutes(2));
  int64_t recorded = 0;
  for (const Record& record : world_.Records()) recorded += record.count;
  EXPECT_EQ(recorded, 365 * 86400 + 123);
  EXPECT_EQ(world_.Records().front().count, 365 * 86400 - 60);
  std::set<Time> ticks;
  for (const Witnessed& run : world_.witnessed) EXPECT_TRUE(ticks.insert(run.fire_at).second);
}

TEST_F(EngineTest, LatestRunsOneTickHoweverOldAndFalseRunsNone) {
  Serve("schedule: '0 9 * * *', catchUp: latest",
        "\n  - {name: g, run: x, schedule: '0 9 * * *', catchUp: false}");
  Outage(Hours(60));
  EXPECT_EQ(History(), "09:00 missed x2, 09:00 catch-up succeeded");
  EXPECT_EQ(History("g"), "09:00 missed x3");
}

TEST_F(EngineTest, CatchUpGoesOneAtATimeAndLiveTicksGoFirst) {
  Serve("schedule: '*/10 * * * *', overlap: skip");
  RunsTake(Minutes(4));
  Outage(Minutes(35));
  world_.Run(Minutes(21));
  EXPECT_EQ(
      Starts(),
      "09:00@09:34:30 09:10@09:38:30 09:40@09:42:30 09:20@09:46:30 09:50@09:50:30 09:30@09:54:30");
}

TEST_F(EngineTest, AQueuedTickIsCaughtUpLikeAnyOtherAndARunningOneIsInterrupted) {
  Serve("schedule: '*/30 9 * * *', overlap: queue");
  RunsTake(Hours(5));
  world_.Run(Minutes(35));
  Outage(Minutes(10));
  EXPECT_EQ(History(), "09:00 interrupted, 09:30 catch-up running");
}

TEST_F(EngineTest, AQueuedTickOutsideTheWindowIsMissed) {
  Serve("schedule: '*/30 9 * * *', overlap: queue, onInterrupt: rerun");
  RunsTake(Hours(5));
  world_.Run(Minutes(35));
  Outage(Hours(2));
  EXPECT_EQ(History(), "09:00 interrupted, 09:30 missed, 09:00 retry running");
}

TEST_F(EngineTest, AClockThatStepsBackRepeatsNoTick) {
  Serve("schedule: '*/10 * * * * *'");
  world_.Run(Seconds(10));
  world_.StepClock(Seconds(-1));
  world_.Run(Seconds(11));
  world_.StepClock(Seconds(-60));
  world_.Run(Seconds(20));
  Outage({});
  world_.Run(Seconds(60));
  EXPECT_EQ(Starts(), "08:59:40 08:59:50 09:00 09:00:10");
}

TEST_F(EngineTest, AClockThatWasAYearAheadDoesNotSilenceTheSchedule) {
  Serve("schedule: '*/20 * * * *', alert: pager", kPager);
  world_.Run(Minutes(1));
  world_.StepClock(Hours(365 * 24) + Minutes(1));
  world_.Run(Minutes(1));
  EXPECT_EQ(world_.RunsOf("f").size(), 4);
  world_.StepClock(Hours(-365 * 24) + Minutes(20));
  world_.Run(Minutes(20));
  EXPECT_EQ(History(),
            "09:00 succeeded, 09:20 missed, 08:20 catch-up succeeded, 08:40 catch-up succeeded, "
            "09:00 catch-up succeeded, 09:40 succeeded");
  EXPECT_EQ(Alerts(), "missed, clock-corrected");
  EXPECT_EQ(Problems(), "clock-corrected, missed");
}

TEST_F(EngineTest, InstantsThatRanEarlyStayClaimedEvenWhenPruned) {
  Serve("schedule: '*/30 * * * *', retain: {runs: 1}");
  world_.Run(Hours(3));
  world_.StepClock(Hours(-2));
  world_.Run(Hours(2.5));
  EXPECT_EQ(Starts(), "09:00 09:30 10:00 10:30 11:00 11:30 12:00");
}

TEST_F(EngineTest, EveryKeepsItsGridAcrossRestartsSlowRunsAndTriggers) {
  Serve("schedule: '@every 10s'");
  RunsTake(absl::Milliseconds(700));
  for (int i = 0; i < 10; ++i) {
    world_.Run(Seconds(4.1));
    Outage({});
    if (i == 5) ASSERT_TRUE(operations::Trigger(session_, "f", {}).ok());
  }
  EXPECT_EQ(Starts(), "08:59:40 08:59:50 08:59:54@08:59:54 09:00 09:00:10");
}

TEST_F(EngineTest, NothingFiresForThePastAfterAChange) {
  Serve("schedule: '0 9 * * *'");
  world_.Run(Minutes(40));
  Deploy("schedule: '30 9 * * *'");
  server_->Crash();
  Deploy("schedule: '20 10 * * *', timezone: Europe/Berlin",
         "\n  - {name: g, run: x, schedule: '* * * * *'}");
  Restart();
  world_.Run(Minutes(1));
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  world_.Run(Minutes(10));
  Deploy("", "\n  - {name: g, run: x, schedule: '* * * * *'}");
  world_.Run(Minutes(1));
  EXPECT_EQ(History(), "09:00 succeeded");
  EXPECT_EQ(History("g"), "09:40 succeeded, 09:51 succeeded");
}

TEST_F(EngineTest, AnEditDuringDowntimeKeepsCatchUpAndARemovedEntryIsAccountedFor) {
  Serve("schedule: '@hourly'", "\n  - {name: g, run: x, schedule: '@hourly'}");
  server_->Crash();
  world_.Run(Minutes(10));
  Deploy("schedule: '0 * * * *', workers: 2, endAt: '2030-01-01'");
  Restart();
  EXPECT_EQ(History(), "09:00 catch-up succeeded");
  EXPECT_EQ(History("g"), "09:00 missed");
}

TEST_F(EngineTest, AnUndeployWithNoServerAccountsForTheLastTicks) {
  Serve("schedule: '* * * * *', overlap: queue");
  RunsTake(Hours(1));
  world_.Run(Minutes(2));
  server_->Crash();
  world_.Run(Minutes(3));
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  EXPECT_EQ(History(), "09:00 interrupted, 09:01 cancelled, 09:02 missed x3");
}

TEST_F(EngineTest, OverlapSkipsOrReplaces) {
  Serve("schedule: '* * * * *', overlap: skip",
        "\n  - {name: g, run: x, schedule: '* * * * *', overlap: replace}");
  RunsTake(Seconds(150));
  world_.Run(Minutes(4));
  EXPECT_EQ(History(), "09:00 succeeded, 09:01 skipped x2, 09:03 running");
  EXPECT_EQ(Why("09:02"), "skipped: the 09:00 run was still going");
  EXPECT_EQ(History("g"), "09:00 cancelled, 09:01 cancelled, 09:02 cancelled, 09:03 running");
  EXPECT_EQ(Problems(), "");
}

TEST_F(EngineTest, PastWorkersAndBufferTicksAreSkippedWithOneAlert) {
  Serve("schedule: '* * * * *', workers: 2, buffer: 1, alert: pager", kPager);
  RunsTake(Minutes(5.5));
  world_.Run(Minutes(6));
  EXPECT_EQ(History(), "09:00 succeeded, 09:01 running, 09:02 running, 09:03 skipped x3");
  EXPECT_EQ(Problems(), "overloaded");
  RunsTake({});
  world_.Run(Minutes(8));
  EXPECT_EQ(Alerts(), "skipped, recovered");
  EXPECT_EQ(Problems(), "");
}

TEST_F(EngineTest, AGroupIsSharedBetweenFlows) {
  Serve("schedule: '0 9 * * *', concurrencyGroup: db",
        "\n  - {name: g, run: x, schedule: '1 9 * * *', concurrencyGroup: db}\nconcurrencyGroups: "
        "[{name: db, runs: 1}]");
  RunsTake(Minutes(5));
  world_.Run(Minutes(7));
  EXPECT_EQ(Starts() + ", " + Starts("g"), "09:00, 09:01@09:05");
}

TEST_F(EngineTest, APendingRetrySurvivesARestartAndOnlyTheLastFailureAlerts) {
  Serve("schedule: '0 9 * * *', retry: {attempts: 3, delay: 10m, backoff: 2}, alert: pager",
        kPager);
  RunsTake({}, RunStatus::kFailed);
  world_.Run(Minutes(5));
  Outage(Minutes(1));
  world_.Run(Hours(1));
  EXPECT_EQ(Starts(), "09:00 09:00@09:10 09:00@09:30");
  EXPECT_EQ(world_.Records("f").back().attempt, 3);
  EXPECT_EQ(Alerts("logs"), R"(["output of f"])");
  EXPECT_EQ(Alerts("summary"), "p/f failed: it broke");
}

TEST_F(EngineTest, AnIncidentAlertsOnceAndOnceOnRecoveryAcrossRestarts) {
  Serve("schedule: '* * * * *', alert: {flow: pager, afterFailures: 2}", kPager);
  RunsTake({}, RunStatus::kFailed);
  world_.Run(Minutes(1));
  EXPECT_EQ(Alerts(), "");
  world_.Run(Minutes(3));
  Outage({});
  world_.Run(Minutes(3));
  EXPECT_EQ(Problems(), "failing");
  RunsTake({});
  world_.Run(Minutes(3));
  EXPECT_EQ(Alerts(), "failed, recovered");
  EXPECT_EQ(Clock(*world_.RunsOf("f").back().last_success_at), "09:08");
}

TEST_F(EngineTest, AlertFlowsThatFailCannotLoop) {
  Serve("schedule: '0 9 * * *', alert: pager", "\n  - {name: pager, run: x, alert: f, retry: 2}");
  world_.behaviour = [](const Witnessed&) { return World::Behaviour{{}, RunStatus::kFailed}; };
  world_.Run(Hours(1));
  EXPECT_EQ(world_.witnessed.size(), 3);
}

TEST_F(EngineTest, OverdueCountsFromTheFirstDeployAndAcrossRestarts) {
  Serve("schedule: '0 12 * * *', expect: {successWithin: 2h}, alert: pager", kPager);
  world_.Run(Hours(1));
  Outage(Minutes(1));
  world_.Run(Hours(1));
  EXPECT_EQ(Starts("pager"), "10:59:30");
  EXPECT_EQ(Problems(), "overdue");
  world_.Run(Hours(3.5));
  EXPECT_EQ(Alerts(), "overdue, recovered, overdue");
}

TEST_F(EngineTest, AnOutageGivesOneAlertForAllFlows) {
  Serve("schedule: '@hourly', alert: pager, expect: {successWithin: 2h}",
        std::string(kPager) + "\n  - {name: g, run: x, schedule: '@hourly', alert: pager}");
  RunsTake(Seconds(5));
  world_.Run(Seconds(31));
  Outage(Hours(9));
  world_.Run(Hours(1.5));
  EXPECT_THAT(Alerts("summary"), testing::EndsWith("(and 1 more flow)"));
  EXPECT_EQ(world_.RunsOf("pager").size(), 1);
}

TEST_F(EngineTest, PausedTicksAreSkippedWhetherOrNotAServerIsUp) {
  Serve("schedule: '* * * * *'");
  ASSERT_TRUE(operations::PauseFlows(session_, "p/*", "09:04", "upgrade").ok());
  world_.Run(Minutes(2));
  Outage(Minutes(3));
  EXPECT_EQ(History(), "09:00 skipped x2, 09:02 skipped x2, 09:04 catch-up succeeded");
  EXPECT_EQ(Why("09:03"), "skipped: paused by ann: upgrade");
}

TEST_F(EngineTest, APausedFlowIsNotCaughtUp) {
  Serve("schedule: '*/10 * * * *'");
  server_->Crash();
  world_.Run(Minutes(5));
  ASSERT_TRUE(operations::PauseFlows(session_, "f", "", "").ok());
  Outage(Minutes(10));
  EXPECT_EQ(History(), "09:00 skipped, 09:10 skipped");
}

TEST_F(EngineTest, AnAlertThatIsCutOffRunsAgainButNotForEver) {
  Serve("schedule: '0 9 * * *', alert: pager", kPager);
  world_.behaviour = [](const Witnessed& run) {
    return World::Behaviour{run.flow == "f" ? Seconds(0) : Hours(1), RunStatus::kFailed};
  };
  world_.Run(Minutes(1));
  for (int i = 0; i < 10; ++i) Outage({});
  EXPECT_EQ(world_.RunsOf("pager").size(), 6);
}

TEST_F(EngineTest, ABackfillsRetriesStayPartOfIt) {
  Serve("schedule: '@hourly', retry: {attempts: 2, delay: 0s}");
  RunsTake(Seconds(1), RunStatus::kFailed);
  EXPECT_EQ(Backfill({.from = "07:00"}), 2);
  world_.Run(Seconds(2.5));
  EXPECT_EQ(operations::CancelBackfill(session_, "f", std::nullopt).value(), 2);
  world_.Run(Seconds(5));
  EXPECT_EQ(History(),
            "07:00 backfill failed, 08:00 backfill failed, 07:00 backfill cancelled, "
            "08:00 backfill cancelled");
}

TEST_F(EngineTest, ABackfillThatWaitsForItsGroupHoldsUpNoLiveTick) {
  Serve("schedule: '2 9 * * *', overlap: queue, concurrencyGroup: db",
        "\n  - {name: g, run: x, schedule: '* * * * *', concurrencyGroup: db}"
        "\nconcurrencyGroups: [{name: db, runs: 1}]");
  RunsTake(Seconds(70));
  world_.Run(Minutes(1));
  EXPECT_EQ(Backfill({.from = "24h"}), 1);
  world_.Run(Minutes(10));
  EXPECT_THAT(History(), testing::EndsWith("backfill queued, 09:02 succeeded"));
}

TEST_F(EngineTest, QueuedTicksThatOutliveTheirScheduleOrTheirTimeAreMissed) {
  const std::string jittered =
      "\n  - {name: g, run: x, schedule: '0 10 * * *', jitter: 30m, catchUp: false}";
  Serve("schedule: '0,1 9 * * *', overlap: queue", jittered);
  RunsTake(Hours(1));
  world_.Run(Minutes(2));
  server_->Crash();
  Deploy("schedule: '@yearly'", jittered);
  Outage(Minutes(58));
  world_.Run(Seconds(30));
  world_.StepClock(Hours(9));
  world_.Run(Seconds(5));
  EXPECT_EQ(History() + ", " + History("g"), "09:00 interrupted, 09:01 missed, 10:00 missed");
}

TEST_F(EngineTest, ARetryAfterAStepBackStallsNothing) {
  Serve("schedule: '0 9 * * *', retry: {attempts: 2, delay: 0s}", kPager);
  RunsTake(Seconds(10), RunStatus::kFailed);
  world_.Run(Seconds(31));
  world_.StepClock(Minutes(-10));
  world_.Run(Seconds(20));
  ASSERT_TRUE(operations::Trigger(session_, "pager", {}).ok());
  world_.Run(Seconds(1));
  EXPECT_EQ(History() + ", " + History("pager"),
            "09:00 failed, 09:00 retry queued, 08:50:21 manual succeeded");
}

TEST_F(EngineTest, JitterDelaysByTheSameAmountAfterARestart) {
  Serve("schedule: '0 9 * * *', jitter: 1h");
  world_.Run(Seconds(31));
  const Time ready_at = *world_.Records().at(0).ready_at;
  Outage({});
  world_.Run(Hours(1));
  EXPECT_EQ(world_.RunsOf("f").at(0).started_at, ready_at);
  EXPECT_EQ(History(), "09:00 succeeded");
}

TEST_F(EngineTest, BackfillRunsInOrderBesideLiveTicksAndIsHarmlessToRepeat) {
  Serve("schedule: '*/10 * * * *', catchUp: false");
  world_.Run(Minutes(1));
  Outage(Minutes(35));
  RunsTake(Minutes(3));
  EXPECT_EQ(Backfill({.from = "08:00", .only_missed = true}), 3);
  EXPECT_EQ(Backfill({.from = "08:50"}), 1);
  EXPECT_EQ(Backfill({.from = "08:50"}), 0);
  world_.Run(Minutes(13));
  EXPECT_EQ(Starts(), "09:00 08:50@09:35:30 09:10@09:38:30 09:40 09:20@09:41:30 09:30@09:44:30");
  EXPECT_EQ(Problems(), "");
  EXPECT_THAT(Why("09:10"), HasSubstr("and catch-up is off; then succeeded (backfill"));
  EXPECT_EQ(Backfill({.from = "09:30", .force = true}), 2);
}

TEST_F(EngineTest, PruningKeepsTheLatestSuccessAndFailureAndRefiresNothing) {
  Serve("schedule: '* * * * * *', retain: {runs: 50}",
        "\n  - {name: g, run: x, schedule: '0 9 * * *', retain: {runs: 1}}");
  world_.behaviour = [this](const Witnessed& run) {
    const bool first = world_.witnessed.size() == 1;
    return World::Behaviour{{}, first ? RunStatus::kFailed : run.status};
  };
  world_.Run(Minutes(10));
  EXPECT_THAT(world_.Records("f").size(), testing::AllOf(testing::Ge(51), testing::Le(60)));
  Deploy("schedule: '* * * * * *', retain: {runs: 5}");
  Outage({});
  world_.Run(Seconds(2));
  EXPECT_LE(world_.Records("f").size(), 8);
  EXPECT_THAT(History(), StartsWith("08:59:31 failed, 09:09:2"));
  EXPECT_EQ(History("g"), "09:00 succeeded");
  EXPECT_EQ(world_.RunsOf("f").size(), 602);
  EXPECT_THAT(Why("09:01"), HasSubstr("pruned"));
  EXPECT_THAT(MessageOf(operations::PlanBackfill(session_, {"f", "09:01", "now"}).status()),
              HasSubstr("--force"));
}

TEST_F(EngineTest, AgeCountsOnlyTimeThatWasServed) {
  Serve("schedule: '@hourly', catchUp: false, retain: {age: 150m}");
  world_.Run(Minutes(90));
  world_.StepClock(Hours(1000));
  world_.Run(Minutes(5));
  EXPECT_EQ(History(), "09:00 succeeded, 10:00 succeeded, 11:00 missed x1000");
  world_.Run(Minutes(60));
  EXPECT_EQ(History(), "10:00 succeeded, 11:00 missed x1000, 03:00 succeeded");
}

TEST_F(EngineTest, WithoutTheStoreNothingStartsAndAfterwardsEachTickOnce) {
  Serve("schedule: '*/10 * * * * *'");
  world_.mishap = [](std::string_view) { return Mishap::kRefused; };
  world_.Run(Seconds(25));
  EXPECT_EQ(Starts(), "");
  EXPECT_EQ(Problems(), "stalled");
  int commits = 0;
  world_.mishap = [&](std::string_view statement) {
    return statement == "COMMIT" && ++commits == 2 ? Mishap::kReplyLost : Mishap::kNone;
  };
  world_.Run(Seconds(6));
  EXPECT_EQ(History(), "08:59:40 succeeded, 08:59:50 succeeded, 09:00 succeeded");
  EXPECT_EQ(world_.witnessed.size(), 3);
}

}  // namespace
}  // namespace cronwright::engine
