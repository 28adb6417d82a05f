// Stories of schedules and timers that are added to a deployed flow.

#include "engine/testing/added.h"

#include <set>

#include "engine/testing/story.h"
#include "operations/projects/deploy.h"
#include "operations/reports/acknowledge.h"
#include "operations/runs/control.h"

namespace cronwright::engine {
namespace {

using absl::Minutes;
using absl::Seconds;

class AddedTest : public EngineTest {
 protected:
  void Put(std::vector<AddedSchedule> items) {
    ASSERT_EQ(PutInto(world_, std::move(items)).status, OkStatus());
    world_.Run({});
  }
  void PutMany(int count, const std::string& expression, CatchUp catch_up = {}) {
    std::vector<AddedSchedule> items(count, Every("", expression));
    for (int i = 0; i < count; ++i) {
      items[i].name = fmt::format("s{}", i);
      items[i].catch_up = catch_up;
    }
    Put(std::move(items));
  }
  Time At(const std::string& clock) {
    return ReadInstant("2027-03-15 " + clock, absl::UTCTimeZone()).value();
  }
  // As History, for one schedule.
  std::string Of(const std::string& name) {
    const EntryId id = store::FindSchedule(store_, FlowOf(world_).id, name).value()->id;
    std::vector<std::string> parts;
    const auto records = store::ListRuns(store_, {.schedule = id}).value();
    for (const auto& record : records) {
      EXPECT_EQ(record.source, name);
      parts.insert(parts.begin(),
                   fmt::format("{} {}{}", Clock(record.scheduled_at), NameOf(record.status),
                               record.count > 1 ? fmt::format(" x{}", record.count) : ""));
    }
    return Join(parts, ", ");
  }
  size_t Listed() { return store::ListSchedules(store_, FlowOf(world_).id, "", 9999)->size(); }
  void FailFor(std::set<std::string> names) {
    world_.behaviour = [names = std::move(names)](const Witnessed& run) {
      return Behaviour{Seconds(1),
                       names.contains(run.added) ? RunStatus::kFailed : RunStatus::kSucceeded};
    };
  }

  store::Store& store_ = session_.database;
};

TEST_F(AddedTest, EachFiresOnTimeWithItsOwnInputAndLastSuccess) {
  Serve("description: event.lastSuccessAt");
  AddedSchedule a = Every("a", "* * * * *");
  a.input = R"({"body":7})";
  Put({a, Every("b", "*/2 * * * *")});
  world_.Run(Seconds(160));
  EXPECT_EQ(Starts(), "09:00 09:00 09:01 09:02 09:02");
  const std::vector<Witnessed> runs = world_.RunsOf("f");
  EXPECT_EQ(expr::ToJson(runs[2].input), a.input);
  EXPECT_EQ(runs[0].last_success_tick, std::nullopt);
  EXPECT_EQ(runs[3].last_success_tick, At("09:01"));
  EXPECT_EQ(runs[4].last_success_tick, At("09:00"));
}

TEST_F(AddedTest, AnIdleServerWritesTheClaimsOfABurstAheadAsFarAsThereIsRoom) {
  Serve("workers: 300");
  PutMany(600, "* * * * *");
  size_t written_ahead = 0;
  world_.at_last_moment = [&] {
    written_ahead = world_.Records().size() - world_.witnessed.size();
  };
  while (written_ahead == 0 && world_.elapsed() < absl::Hours(1)) world_.Run(Seconds(1));
  // One for each worker, and those that are queued ahead.
  EXPECT_EQ(written_ahead, 300 + 64);
  world_.Run(Seconds(30));
  EXPECT_EQ(world_.witnessed.size() % 600, 0);
  for (const Witnessed& run : world_.witnessed) EXPECT_GE(run.started_at, run.fire_at);
}

TEST_F(AddedTest, OverlapIsForEachScheduleAndWorkersForTheFlow) {
  RunsTake(Seconds(70));
  Serve("overlap: skip, workers: 2");
  PutMany(3, "* * * * *");
  world_.Run(Seconds(145));
  EXPECT_EQ(Starts(), "09:00 09:00 09:00@09:01:10");
  EXPECT_EQ(Of("s0"), "09:00 succeeded, 09:01 skipped");
  EXPECT_EQ(Of("s2"), "09:00 running, 09:01 skipped");
}

TEST_F(AddedTest, ABacklogWaitsInTheStoreThroughARestartWhateverCatchUpSays) {
  RunsTake(Seconds(10));
  Serve("workers: 10");
  PutMany(300, "0 9 * * *", {.max = 0});
  world_.Run(Seconds(45));
  EXPECT_EQ(world_.Records("f").size(), 20 + 64);
  Outage(absl::Hours(3));
  world_.Run(Minutes(6));
  std::set<std::string> started;
  for (const Witnessed& run : world_.RunsOf("f")) EXPECT_TRUE(started.insert(run.added).second);
  EXPECT_EQ(started.size(), 300);
  EXPECT_EQ(world_.Records("f").size(), 300);
}

TEST_F(AddedTest, ATickThatFoundNoRoomJustBeforeACrashHasWaitedToo) {
  RunsTake(absl::Hours(1));
  Serve("workers: 1, survive: false");
  PutMany(70, "0 9 * * *");
  AddedSchedule late = Every("late", "10 0 9 * * *");
  late.catch_up.max = 0;
  Put({late});
  world_.Run(Seconds(42));
  RunsTake({});
  Outage(Minutes(1));
  world_.Run(Minutes(1));
  EXPECT_EQ(Of("late"), "09:00:10 succeeded");
}

TEST_F(AddedTest, AtMostOneLiveTickOfEachWaits) {
  RunsTake(Seconds(2));
  Serve("workers: 1, alert: pager", kPager);
  PutMany(100, "0-2 9 * * *");
  world_.Run(Minutes(10));
  EXPECT_EQ(Of("s40"), "09:00 succeeded, 09:01 skipped, 09:02 succeeded");
  EXPECT_EQ(Of("s99"), "09:00 succeeded, 09:01 skipped x2");
  EXPECT_EQ(Alerts(), "skipped, recovered");
}

TEST_F(AddedTest, DowntimeGoesByEachOnesCatchUpAndMakesOneAlert) {
  Serve("alert: pager", kPager);
  PutMany(200, "0-4 9 * * *", {.max = 1});
  Put({TimerAt("late", At("09:01"))});
  AddedSchedule strict = TimerAt("strict", At("09:01"));
  strict.catch_up = {.window = Minutes(5)};
  Put({strict});
  Outage(Minutes(10));
  world_.Run(Minutes(1));
  EXPECT_EQ(Of("s199"), "09:00 missed x4, 09:04 succeeded");
  EXPECT_EQ(Of("late"), "09:01 succeeded");
  EXPECT_EQ(Of("strict"), "09:01 missed");
  EXPECT_EQ(Alerts(), "missed");
  EXPECT_EQ(FlowOf(world_).health.CountOf(FlowProblem::Cause::kMissed), 801);
}

TEST_F(AddedTest, ATimerFiresOnceLeavesTheListAndIsRemembered) {
  Serve("workers: 1");
  Put({TimerAt("t", At("09:00"))});
  world_.Run(absl::Hours(1));
  EXPECT_EQ(Listed(), 0);
  const store::SchedulePut again = PutInto(world_, {TimerAt("t", At("09:00"))});
  ASSERT_EQ(again.status, OkStatus());
  EXPECT_EQ(again.outcomes.front(), store::PutOutcome::kFired);
  EXPECT_EQ(again.items.front().last_run, world_.Records("f").front().id);
  EXPECT_FALSE(PutInto(world_, {TimerAt("u", At("09:00"))}).status.ok());
  Put({TimerAt("t", At("10:05"))});
  world_.Run(Minutes(10));
  EXPECT_EQ(Starts(), "09:00 10:05");
}

TEST_F(AddedTest, AFiredTimerIsRememberedForADayWithoutItsRecord) {
  world_.Deploy("{service: {retain: {runs: 1}}, flows: [{name: f, run: x}]}");
  Restart();
  Put({TimerAt("t", At("09:00")), TimerAt("reused", At("09:00"))});
  world_.Run(Minutes(1));
  Put({TimerAt("reused", At("09:01")), TimerAt("u", At("09:02"))});
  world_.Run(Minutes(2));
  const auto repeat = [&] {
    return PutInto(world_, {TimerAt("t", At("09:00")), TimerAt("reused", At("09:00"))});
  };
  // The server is never silent for long enough to count as down, so retention counts these hours.
  const auto pass = [&](Duration time) {
    for (const Time end = world_.now() + time; world_.now() < end; world_.Run(Seconds(2)))
      world_.StepClock(Seconds(50));
  };
  pass(absl::Hours(23.9));
  EXPECT_EQ(History(), "09:02 succeeded");
  EXPECT_EQ(repeat().outcomes, std::vector(2, store::PutOutcome::kFired));
  pass(absl::Hours(2));
  EXPECT_FALSE(store::FindSchedule(store_, FlowOf(world_).id, "t").value());
  EXPECT_FALSE(repeat().status.ok());
  EXPECT_EQ(Starts(), "09:00 09:00 09:01 09:02");
}

TEST_F(AddedTest, ATimerThatIsPutOffAgainAndAgainIsOneRow) {
  Serve("workers: 1");
  for (int i = 0; i <= 60; ++i) Put({TimerAt("t", At("09:00") + Seconds(i))});
  EXPECT_EQ(store::ReadScheduleHistory(store_, FlowOf(world_).id, "t").value()->versions.size(), 1);
  world_.Run(Minutes(2));
  EXPECT_EQ(History(), "09:01 succeeded");
}

TEST_F(AddedTest, AThousandFailuresAreOneAlert) {
  RunsTake(Seconds(1), RunStatus::kFailed);
  Serve("alert: pager, workers: 100", kPager);
  PutMany(1100, "0 9 * * *");
  world_.Run(Minutes(2));
  EXPECT_EQ(Alerts(), "failed");
  EXPECT_TRUE(operations::GetOverview(session_)->problems.at(0).message.starts_with(
      "1000 or more schedules, such as s"));
}

TEST_F(AddedTest, APauseOfTheFlowSkipsTicksAndHoldsTimers) {
  Serve("workers: 1");
  Put({Every("a", "* * * * *"), TimerAt("t", At("09:01"))});
  ASSERT_TRUE(operations::PauseFlows(session_, "f", "2027-03-15 09:02:30", "").ok());
  world_.Run(Seconds(170));
  EXPECT_EQ(History(), "09:00 skipped x3");
  world_.Run(Seconds(45));
  EXPECT_EQ(Starts(), "09:01@09:02:30 09:03");
}

TEST_F(AddedTest, APauseOfTheFlowCountsAgainstATimersCatchUpOnlyPastAMinute) {
  Serve("workers: 1");
  std::vector timers = {TimerAt("long", At("09:01")), TimerAt("short", At("09:02"))};
  for (AddedSchedule& timer : timers) timer.catch_up.max = 0;
  Put(timers);
  ASSERT_TRUE(operations::PauseFlows(session_, "f", "2027-03-15 09:02:30", "").ok());
  world_.Run(Minutes(4));
  EXPECT_EQ(Of("long"), "09:01 missed");
  EXPECT_EQ(Of("short"), "09:02 succeeded");
}

TEST_F(AddedTest, ARemovalEndsTheRetriesOfItsScheduleAlone) {
  RunsTake(Seconds(10), RunStatus::kFailed);
  Serve("retry: {attempts: 2, delay: 20s}");
  Put({Every("kept", "0 9 * * *"), Every("running", "0 9 * * *"), Every("waiting", "0 9 * * *")});
  world_.Run(Seconds(35));
  ASSERT_TRUE(store::RemoveSchedule(store_, FlowOf(world_), "running", "removed").ok());
  world_.Run(Seconds(10));
  ASSERT_TRUE(store::RemoveSchedule(store_, FlowOf(world_), "waiting", "removed").ok());
  world_.Run(Minutes(2));
  EXPECT_EQ(Of("kept"), "09:00 failed, 09:00 failed");
  EXPECT_EQ(Of("running"), "09:00 failed");
  EXPECT_EQ(Of("waiting"), "09:00 failed, 09:00 cancelled");
  EXPECT_EQ(world_.RunsOf("f").size(), 4);
}

TEST_F(AddedTest, APauseOfOneLeavesTheOthers) {
  Serve("workers: 8");
  Put({Every("a", "* * * * *"), Every("b", "* * * * *"), TimerAt("t", At("09:00"))});
  for (const char* name : {"a", "t"})
    ASSERT_TRUE(store::PauseSchedule(store_, FlowOf(world_), name, "paused by me").ok());
  world_.Run(Seconds(100));
  for (const char* name : {"a", "t"})
    ASSERT_TRUE(store::ResumeSchedule(store_, FlowOf(world_), name).ok());
  world_.Run(Seconds(60));
  EXPECT_EQ(Of("a"), "09:00 skipped x2, 09:02 succeeded");
  EXPECT_EQ(Of("b"), "09:00 succeeded, 09:01 succeeded, 09:02 succeeded");
  EXPECT_EQ(Of("t"), "09:00 succeeded");
}

TEST_F(AddedTest, APauseAlsoStopsATickThatWaitsFromBeforeAChange) {
  RunsTake(Seconds(1));
  Serve("workers: 1");
  PutMany(100, "0 9 * * *");
  world_.Run(Seconds(31));
  Put({Every("s99", "0 10 * * *")});
  ASSERT_TRUE(store::PauseSchedule(store_, FlowOf(world_), "s99", "paused by me").ok());
  world_.Run(Minutes(2));
  EXPECT_EQ(Of("s99"), "09:00 skipped");
}

TEST_F(AddedTest, TheyLieDormantAfterAnUndeploy) {
  Serve("workers: 8");
  Put({Every("a", "* * * * *"), TimerAt("t", At("09:02"))});
  world_.Run(Seconds(40));
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  world_.Run(Minutes(5));
  Deploy("workers: 8");
  world_.Run(Minutes(1));
  EXPECT_EQ(Of("a"), "09:00 succeeded, 09:06 succeeded");
  EXPECT_EQ(Of("t"), "09:02 succeeded");
  EXPECT_EQ(Problems(), "");
}

TEST_F(AddedTest, OnesFailureIsNeitherHiddenNorManyAlerts) {
  FailFor({"s3", "s4", "s90"});
  Serve("alert: pager, workers: 20", kPager);
  PutMany(100, "* * * * *");
  world_.Run(Minutes(2));
  EXPECT_EQ(Alerts(), "failed");
  FailFor({"s4"});
  Outage(Seconds(1));
  world_.Run(Minutes(1));
  EXPECT_EQ(Problems(), "failing");
  EXPECT_TRUE(
      operations::GetOverview(session_)->problems.at(0).message.starts_with("schedule s4: failed"));
  FailFor({});
  world_.Run(Minutes(1));
  EXPECT_EQ(Problems(), "");
  EXPECT_EQ(Alerts(), "failed, recovered");
}

TEST_F(AddedTest, AFailureEndsWithItsScheduleOrAnAcknowledgement) {
  FailFor({"a", "t"});
  Serve("retry: {attempts: 2, delay: 1s}");
  Put({Every("a", "0 9 * * *"), TimerAt("t", At("09:01"))});
  world_.Run(Seconds(40));
  EXPECT_EQ(Of("a"), "09:00 failed, 09:00 failed");
  ASSERT_TRUE(store::RemoveSchedule(store_, FlowOf(world_), "a", "removed").ok());
  world_.Run(Seconds(1));
  EXPECT_EQ(Problems(), "");
  world_.Run(Minutes(1));
  EXPECT_EQ(Problems(), "failing");
  ASSERT_TRUE(operations::Acknowledge(session_, {.flows = "f"}).ok());
  world_.Run(Minutes(1));
  EXPECT_EQ(Problems(), "");
}

TEST_F(AddedTest, ChainsFollowOnlyTheFilesSources) {
  Serve("schedule: '1 9 * * *'", "\n  - {name: g, run: x, after: f}");
  Put({Every("a", "* * * * *")});
  ASSERT_EQ(PutInto(world_, {Every("b", "2 9 * * *")}, "g").status, OkStatus());
  world_.Run(Minutes(3));
  EXPECT_EQ(Starts("g"), "09:01 09:02");
}

TEST_F(AddedTest, EachKeepsItsLatestRecord) {
  world_.Deploy("{service: {retain: {runs: 2}}, flows: [{name: f, run: x}]}");
  Restart();
  Put({Every("rare", "0 9 * * *"), Every("often", "* * * * *")});
  world_.Run(Minutes(10));
  EXPECT_EQ(Of("rare"), "09:00 succeeded");
  EXPECT_LE(world_.Records("f").size(), 4);
}

TEST_F(AddedTest, JitterPutsOffTheStartAndNoTickIsLost) {
  Serve("workers: 8");
  AddedSchedule a = Every("a", "* * * * *");
  a.jitter = Seconds(20);
  Put({a});
  world_.Run(Seconds(175));
  EXPECT_EQ(History(), "09:00 succeeded, 09:01 succeeded, 09:02 succeeded");
  for (const Witnessed& run : world_.RunsOf("f")) EXPECT_EQ(run.started_at, a.ReadyAt(run.fire_at));
}

TEST_F(AddedTest, TheyGoOnFromTheTrueTimeAfterAClockThatWasAhead) {
  Serve("workers: 8");
  Put({Every("a", "* * * * *")});
  world_.StepClock(absl::Hours(100));
  world_.Run(Seconds(5));
  world_.StepClock(-absl::Hours(100));
  world_.Run(Minutes(2));
  EXPECT_EQ(Clock(world_.RunsOf("f").back().fire_at), "09:01");
}

}  // namespace
}  // namespace cronwright::engine
