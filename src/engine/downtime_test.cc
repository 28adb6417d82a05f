// Downtime, steps of the clock, changes of a schedule and pruning.

#include <gmock/gmock.h>

#include "engine/takeover.h"
#include "engine/testing/story.h"
#include "operations/names.h"
#include "operations/projects/deploy.h"
#include "operations/runs/control.h"
#include "store/runs/runs.h"

namespace cronwright::engine {
namespace {

using absl::Hours;
using absl::Minutes;
using absl::Seconds;
using testing::HasSubstr;
using testing::StartsWith;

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
  EXPECT_EQ(Why("10:00"),
            "missed: no server from 09:04 UTC to 12:04 UTC, outside the 1h catch-up window");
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

TEST_F(EngineTest, ClaimsWrittenAheadAreDroppedIfTheClockStepsBackBeforeTheirInstant) {
  Serve("schedule: '* * * * *'");
  std::string history_then;
  world_.at_last_moment = [&, is_first = true]() mutable {
    if (!std::exchange(is_first, false)) return;
    history_then = History();
    world_.StepClock(-absl::Minutes(10));
  };
  while (history_then.empty() && world_.elapsed() < absl::Hours(1)) world_.Run(absl::Seconds(1));
  ASSERT_THAT(history_then, testing::EndsWith(" running"));
  const size_t earlier_runs = world_.witnessed.size();
  EXPECT_EQ(world_.Records().size(), earlier_runs);

  world_.Run(absl::Minutes(10));
  ASSERT_EQ(world_.witnessed.size(), earlier_runs + 1);
  EXPECT_EQ(world_.witnessed.back().started_at, world_.witnessed.back().fire_at);
}

TEST_F(EngineTest, AnIdleServerWritesAllClaimsOfABurstAheadAndStartsNoneEarly) {
  constexpr size_t kFlows = 600;
  std::string text = "flows:\n";
  for (size_t i = 0; i < kFlows; ++i)
    text += fmt::format("- {{name: f{}, run: x, schedule: '* * * * *'}}\n", i);
  world_.Deploy(text);
  world_.Boot();
  size_t written_ahead = 0;
  world_.at_last_moment = [&] {
    written_ahead = world_.Records().size() - world_.witnessed.size();
  };
  while (written_ahead == 0 && world_.elapsed() < Hours(1)) world_.Run(Seconds(1));
  EXPECT_EQ(written_ahead, kFlows);
  EXPECT_EQ(world_.witnessed.size(), world_.Records().size());
  for (const Witnessed& run : world_.witnessed) EXPECT_EQ(run.started_at, run.fire_at);
}

TEST_F(EngineTest, AClockThatStepsBackInTheMiddleOfATurnEndsIt) {
  world_.has_time_for_bursts = false;
  for (const char* name : {"q", "r"}) {
    world_.Deploy(fmt::format(
        "{{service: {{name: {0}}}, flows: [{{name: {0}, run: x, schedule: '0 9 * * *'}}]}}", name));
  }
  Serve("schedule: '0 9 * * *'");
  world_.mishap = [&, is_first = true](std::string_view statement) mutable {
    if (statement == "COMMIT" && !world_.witnessed.empty() && std::exchange(is_first, false))
      world_.StepClock(-Seconds(10));
    return Mishap::kNone;
  };
  world_.Run(Seconds(35));
  EXPECT_EQ(Starts("r"), "");
  world_.Run(Seconds(10));
  EXPECT_EQ(Starts("r"), "09:00");
}

TEST_F(EngineTest, ARunThatEndsAtTheLastMomentMakesRoomForTheNext) {
  RunsTake(absl::Minutes(1));
  Serve("schedule: '* * * * *', overlap: skip");
  world_.Run(absl::Minutes(6));
  EXPECT_EQ(Starts(), "09:00 09:01 09:02 09:03 09:04 09:05");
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

TEST_F(EngineTest, ADeployByAClockThatWasAheadTakesEffectOnceThatIsCorrected) {
  Serve("schedule: '0 * * * *'");
  server_->Crash();
  world_.StepClock(Hours(365 * 24));
  Deploy("schedule: '30 * * * *'");
  world_.StepClock(Hours(-365 * 24));
  Restart();
  world_.Run(Hours(1));
  EXPECT_EQ(History(), "09:30 succeeded");
}

TEST_F(EngineTest, AClockThatIsCorrectedInTheMiddleOfATakeoverSilencesNothing) {
  Serve("schedule: '0 * * * *'");
  server_->Crash();
  world_.StepClock(Hours(365 * 24));
  Deploy("schedule: '30 * * * *'");
  world_.mishap = [&, is_first = true](std::string_view statement) mutable {
    if (testing::Value(statement, HasSubstr("FROM periods")) && std::exchange(is_first, false))
      world_.StepClock(Hours(-365 * 24));
    return Mishap::kNone;
  };
  Restart();
  world_.Run(Hours(1));
  EXPECT_EQ(History(), "09:30 succeeded");
}

TEST_F(EngineTest, APauseByAClockThatWasAheadKeepsItsLength) {
  Serve("schedule: '0 * * * *'");
  server_->Crash();
  world_.StepClock(Hours(365 * 24));
  ASSERT_TRUE(operations::PauseFlows(session_, "f", "30m", "").ok());
  world_.StepClock(Hours(-365 * 24));
  Restart();
  world_.Run(Hours(1) + Minutes(1));
  EXPECT_EQ(History(), "09:00 skipped, 10:00 succeeded");
}

TEST_F(EngineTest, WhatRanAheadAndIsPrunedInALaterJumpDoesNotSilenceAFlowThatComesBack) {
  const std::string settings = "schedule: '*/20 * * * *', retain: {runs: 1}";
  Serve(settings);
  world_.StepClock(Hours(100));
  world_.Run(Minutes(1));
  world_.StepClock(Hours(-100));
  world_.Run(Minutes(1));
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  world_.StepClock(Hours(200));
  ASSERT_EQ(SettleUndeployed(session_.database, "p"), OkStatus());
  world_.Run(Minutes(2));
  world_.StepClock(Hours(-200));
  Deploy(settings);
  world_.Run(Minutes(20));
  EXPECT_THAT(Starts(), testing::EndsWith(" 09:20"));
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

TEST_F(EngineTest, ABackfillThatNeverStartedIsAsOldAsItsRequest) {
  RunsTake(Hours(100));
  Serve("schedule: '@yearly', retain: {age: 1h}");
  ASSERT_EQ(Backfill({.from = "2026-01-01"}), 2);
  world_.Run(Seconds(1));
  for (const Record& record : world_.Records())
    ASSERT_TRUE(operations::CancelRun(session_, operations::ShortId(session_, record.id)).ok());
  world_.Run(Minutes(30));
  EXPECT_EQ(History(), "00:00 backfill cancelled, 00:00 backfill cancelled");
  world_.Run(Hours(1));
  EXPECT_EQ(History(), "");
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

TEST_F(EngineTest, AStoreThatFailsAsProgressIsReadCostsNoAttempt) {
  world_.behaviour = [](const Witnessed& run) {
    return Behaviour{.status = run.kind == RunKind::kTick ? RunStatus::kFailed : run.status,
                     .steps = 2};
  };
  Serve("schedule: '0 9 * * *', retry: {attempts: 2, resume: true}");
  int reads = 0;
  world_.mishap = [&](std::string_view statement) {
    const bool is_read = statement.find("WHERE p.run_id = $1") != statement.npos;
    reads += is_read ? 1 : 0;
    return is_read && reads == 1 ? Mishap::kRefused : Mishap::kNone;
  };
  world_.Run(Minutes(1));
  EXPECT_EQ(reads, 2);
  EXPECT_EQ(History(), "09:00 failed, 09:00 retry succeeded");
}

// Were the progress dropped first, a crash would leave a run that seems to have done nothing.
TEST_F(EngineTest, ProgressLastsUntilItsRunHasEndedOnRecord) {
  world_.behaviour = [](const Witnessed& run) {
    return run.flow == "f" ? World::Behaviour{.takes = absl::Seconds(10), .steps = 3}
                           : World::Behaviour{.takes = absl::Seconds(30)};
  };
  Serve("schedule: '0 9 * * *', onInterrupt: resume",
        "\n  - {name: other, run: x, schedule: '0 9 * * *'}");
  world_.Run(absl::Seconds(55));
  // The scheduler will not know the neighbour, whose end then takes a commit of its own.
  server_->wedged = true;
  Record other = world_.Records("other").back();
  other.End(RunStatus::kInterrupted, world_.now(), "given up");
  ASSERT_TRUE(
      store::EndRuns(session_.database, std::array{store::ProjectRecords{"p", {&other, 1}}}).ok());
  world_.Run(absl::Seconds(10));

  world_.mishap = [has_logged = false](std::string_view statement) mutable {
    has_logged |= statement.find("INTO logs") != std::string_view::npos;
    const bool is_fenced = statement.starts_with("UPDATE projects SET accounted_through");
    return has_logged && is_fenced ? Mishap::kCrashBefore : Mishap::kNone;
  };
  server_->wedged = false;
  world_.Run(absl::Seconds(6));
  ASSERT_FALSE(server_->alive);
  world_.mishap = nullptr;
  Restart();
  world_.Run(absl::Minutes(1));
  EXPECT_EQ(History(), "09:00 interrupted, 09:00 retry succeeded");
  EXPECT_EQ(world_.RunsOf("f").back().steps, std::vector{2});
}

}  // namespace
}  // namespace cronwright::engine
