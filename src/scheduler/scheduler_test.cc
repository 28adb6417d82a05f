// The scheduler alone, with no store and no engine. engine/ tests it together with those.

#include "scheduler/scheduler.h"

#include <gmock/gmock.h>

#include "base/invariant.h"

namespace cronwright::scheduler {
namespace {

using absl::Minutes;
using absl::Seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr FlowId kFlow = 1;
constexpr ReplicaId kSelf = 7;

class SchedulerTest : public testing::Test {
 protected:
  SchedulerTest() {
    flow_.name = "f";
    project_->flows_by_name["f"] = &flow_;
    state_.flows.push_back({.id = kFlow, .project = "p", .name = "f"});
  }
  ~SchedulerTest() override { EXPECT_EQ(BrokenInvariants(), 0); }

  // The source and its one entry have the same id, counted from 1.
  Entry& AddSource(const std::string& name, const std::string& schedule) {
    const auto timetable = schedule::Timetable::Compile({schedule}).value();
    const int position = static_cast<int>(flow_.entries.size());
    state_.sources.push_back({position + 1, kFlow, position});
    state_.periods.push_back({kFlow, position + 1, name, timetable, {start_}, position + 1});
    return flow_.entries.emplace_back(Entry{
        .key = name, .timetable = timetable, .source = std::make_shared<Source>(Source{name})});
  }

  void TakeOver(Duration at = absl::ZeroDuration(), const std::vector<Orphan>& orphans = {}) {
    scheduler_.emplace(project_, state_, Takeover{start_ + at, start_ + at, true, orphans});
    scheduler_->SetPlacement({kSelf});
  }

  // Stands in for the store, which gives out ids.
  Decisions Advance(Duration to, size_t max_ticks = SIZE_MAX, std::vector<size_t> refused = {}) {
    Decisions decisions = scheduler_->Advance(start_ + to, max_ticks);
    for (Record* record : decisions.changes.records) {
      if (record->id == 0) record->id = ++last_id_;
    }
    scheduler_->Committed(decisions, refused);
    return decisions;
  }

  // Each as "minute kind status", with the count of a stretch.
  std::vector<std::string> Changes(const Decisions& decisions) const {
    std::vector<std::string> changes;
    changes.reserve(decisions.jobs.size());
    for (const Record* record : decisions.changes.records) {
      changes.push_back(fmt::format("{} {} {}{}", (record->scheduled_at - start_) / Minutes(1),
                                    NameOf(record->kind), NameOf(record->status),
                                    record->count > 1 ? fmt::format(" x{}", record->count) : ""));
    }
    return changes;
  }

  Record Queued(EntryId entry, SourceId source, RunKind kind = RunKind::kRetry) {
    return {.id = ++last_id_,
            .flow_id = kFlow,
            .entry_id = entry,
            .source_id = source,
            .kind = kind,
            .scheduled_at = start_ - Minutes(5)};
  }

  const Time start_ = absl::FromCivil(absl::CivilSecond(2027, 3, 1, 12, 0, 0), absl::UTCTimeZone());
  const std::shared_ptr<Project> project_ = std::make_shared<Project>();
  Flow& flow_ = project_->flows.emplace_back();
  ProjectState state_{.version = 3, .accounted_through = start_};
  std::optional<Scheduler> scheduler_;
  RunId last_id_ = 0;
};

TEST_F(SchedulerTest, StartsATickAtItsInstantAndOnlyOnce) {
  AddSource("a", "* * * * *");
  TakeOver();
  EXPECT_EQ(scheduler_->NextDue(), start_ + Minutes(1));
  EXPECT_TRUE(Advance(Minutes(1) - absl::Microseconds(1)).empty());
  const Decisions decisions = Advance(Minutes(1));
  ASSERT_THAT(Changes(decisions), ElementsAre("1 tick running"));
  const Record& record = decisions.starts.at(0)->record;
  EXPECT_EQ(std::tuple(record.source_id, record.replica, record.version), std::tuple(1, kSelf, 3));
  EXPECT_TRUE(Advance(Minutes(1)).empty());
}

TEST_F(SchedulerTest, AccountsOnlyForTheTicksThatABatchHolds) {
  for (const char* name : {"a", "b", "c"}) AddSource(name, "* * * * *");
  TakeOver();
  const Decisions first = Advance(Minutes(1), 2);
  EXPECT_EQ(first.starts.size(), 2);
  EXPECT_LT(first.changes.accounted_through, start_ + Minutes(1));
  const Decisions second = Advance(Minutes(1), 2);
  EXPECT_EQ(second.starts.size(), 1);
  EXPECT_EQ(second.changes.accounted_through, start_ + Minutes(1));
}

TEST_F(SchedulerTest, PassesOverATickThatIsClaimed) {
  AddSource("a", "* * * * *");
  state_.claims.push_back({1, {start_, start_ + Minutes(1)}});
  TakeOver();
  EXPECT_TRUE(Advance(Minutes(1)).empty());
  EXPECT_THAT(Changes(Advance(Minutes(2))), ElementsAre("2 tick running"));
}

TEST_F(SchedulerTest, ARefusedClaimHoldsNoSlot) {
  AddSource("a", "* * * * *");
  flow_.UnsharePolicy().overlap = Overlap::kSkip;
  TakeOver();
  EXPECT_EQ(Advance(Minutes(1), 1, {0}).starts.at(0)->phase, Job::Phase::kDone);
  EXPECT_THAT(Changes(Advance(Minutes(2))), ElementsAre("2 tick running"));
}

TEST_F(SchedulerTest, SkippedTicksMakeOneStretchUntilTheRunEnds) {
  AddSource("a", "* * * * *");
  flow_.UnsharePolicy().overlap = Overlap::kSkip;
  TakeOver();
  Advance(Minutes(1));
  EXPECT_THAT(Changes(Advance(Minutes(2))), ElementsAre("2 tick skipped"));
  EXPECT_THAT(Changes(Advance(Minutes(3))), ElementsAre("2 tick skipped x2"));
  EXPECT_TRUE(scheduler_->Finish(1, {}));
  EXPECT_FALSE(scheduler_->Finish(1, {}));
  EXPECT_THAT(Changes(Advance(Minutes(4))), ElementsAre("1 tick succeeded", "4 tick running"));
}

TEST_F(SchedulerTest, AReplacementWaitsForTheEndOfWhatItStops) {
  AddSource("a", "* * * * *");
  flow_.UnsharePolicy().overlap = Overlap::kReplace;
  TakeOver();
  Advance(Minutes(1));
  const Decisions replacing = Advance(Minutes(2));
  EXPECT_THAT(Changes(replacing), ElementsAre("2 tick queued"));
  EXPECT_EQ(replacing.stops.at(0).job->record.id, 1);
  scheduler_->Finish(1, {.status = RunStatus::kCancelled});
  EXPECT_THAT(Changes(Advance(Minutes(2))), ElementsAre("1 tick cancelled", "2 tick running"));
}

TEST_F(SchedulerTest, CatchesUpTheNewestTicksOfADowntime) {
  AddSource("a", "* * * * *").catch_up.max = 2;
  TakeOver(Minutes(10));
  const Decisions decisions = Advance(Minutes(10));
  EXPECT_THAT(Changes(decisions),
              ElementsAre("1 tick missed x8", "9 catch-up running", "10 catch-up running"));
  EXPECT_EQ(decisions.changes.flows.at(0)->health.CountOf(FlowProblem::Cause::kMissed), 8);
}

TEST_F(SchedulerTest, RetriesAfterTheDelayWithTheSameSource) {
  AddSource("a", "0 0 1 1 *");
  AddSource("b", "1 * * * *");
  flow_.UnsharePolicy().retry = {.attempts = 2, .delay = Seconds(30)};
  TakeOver();
  Advance(Minutes(1));
  scheduler_->Finish(1, {.status = RunStatus::kFailed});
  EXPECT_THAT(Changes(Advance(Minutes(1))), ElementsAre("1 tick failed", "1 retry queued"));
  EXPECT_EQ(scheduler_->NextDue(), start_ + Seconds(90));
  EXPECT_EQ(Advance(Seconds(90)).starts.at(0)->entry->source->name, "b");
}

TEST_F(SchedulerTest, ARetryWaitsItsDelayButNotForAClockThatWasAhead) {
  AddSource("a", "0 0 1 1 *");
  flow_.UnsharePolicy().retry = {.attempts = 2, .delay = absl::Hours(5)};
  for (const Duration wait : {absl::Hours(5), absl::Hours(8000)}) {
    Record& retry = state_.open.emplace_back(Queued(1, 1));
    retry.attempt = retry.try_number = 2;
    retry.ready_at = start_ + wait;
  }
  TakeOver();
  const Decisions decisions = Advance(Seconds(1));
  ASSERT_EQ(decisions.starts.size(), 1);
  EXPECT_EQ(decisions.starts[0]->record.id, 2);
  EXPECT_EQ(scheduler_->NextDue(), start_ + absl::Hours(5));
}

TEST_F(SchedulerTest, GivesEachRunToTheLeastBusyReplica) {
  for (const char* name : {"a", "b", "c", "d"}) AddSource(name, "* * * * *");
  TakeOver();
  const auto peer = [](ReplicaId id, int64_t runs) {
    return std::make_shared<Peer>(Peer{.id = id, .runs = runs});
  };
  scheduler_->SetPlacement({kSelf, {peer(kSelf, 1), peer(20, 9), peer(30, 0)}});
  const Decisions decisions = Advance(Minutes(1));
  std::vector<ReplicaId> offerees;
  offerees.reserve(decisions.jobs.size());
  for (const Record* record : decisions.changes.records) offerees.push_back(record->offered_to);
  EXPECT_THAT(offerees, ElementsAre(30, 0, 30, 0));
  EXPECT_THAT(Changes(decisions),
              ElementsAre("1 tick queued", "1 tick running", "1 tick queued", "1 tick running"));
  EXPECT_TRUE(decisions.starts.size() == 2 && decisions.has_offers);
}

TEST_F(SchedulerTest, InterruptsOnlyTheRunsOfReplicasThatAreGone) {
  for (const ReplicaId replica : {1, 2}) {
    state_.open.emplace_back(Queued(0, 0, RunKind::kManual)).Start(start_, replica);
  }
  TakeOver(Seconds(1), {{.id = state_.open[0].id, .served_at = start_}});
  const Decisions decisions = Advance(Seconds(1));
  ASSERT_THAT(Changes(decisions), ElementsAre("-5 manual interrupted"));
  EXPECT_EQ(decisions.jobs[0]->record.replica, 1);
}

TEST_F(SchedulerTest, HoldsAnOrphansSlotUntilItsWorkMustHaveEnded) {
  flow_.UnsharePolicy().overlap = Overlap::kQueue;
  state_.open.emplace_back(Queued(0, 0, RunKind::kManual)).Start(start_, 1);
  state_.open.push_back(Queued(0, 0, RunKind::kManual));
  Orphan orphan{.id = state_.open[0].id,
                .served_at = start_,
                .survive = Minutes(5),
                .stop_grace = Seconds(10),
                .has_commands = true};
  TakeOver(Minutes(5) + Seconds(14), {orphan});
  EXPECT_TRUE(Changes(Advance(Minutes(5) + Seconds(14))).empty());
  TakeOver(Minutes(6), {orphan});
  EXPECT_THAT(Changes(Advance(Minutes(6))),
              ElementsAre("-5 manual interrupted", "-5 manual running"));

  flow_.UnsharePolicy().on_interrupt = OnInterrupt::kRerun;
  orphan.cancel_reason = "enough";
  TakeOver(Minutes(6), {orphan});
  EXPECT_THAT(Changes(Advance(Minutes(6))),
              ElementsAre("-5 manual cancelled", "-5 manual running"));
}

TEST_F(SchedulerTest, RunsAnOldTickWithItsOwnSourceOrNotAtAll) {
  AddSource("a", "0 0 1 1 *");
  AddSource("b", "0 0 2 1 *");
  constexpr EntryId kEditedAway = 9;
  state_.open = {Queued(kEditedAway, 2), Queued(kEditedAway, 5), Queued(kEditedAway, 0)};
  TakeOver();
  const Decisions decisions = Advance(Seconds(1));
  EXPECT_THAT(Changes(decisions),
              ElementsAre("-5 retry cancelled", "-5 retry cancelled", "-5 retry running"));
  EXPECT_THAT(decisions.jobs[0]->record.reason, HasSubstr("source is no longer deployed"));
  EXPECT_EQ(decisions.starts.at(0)->entry->source->name, "b");
}

TEST_F(SchedulerTest, AManualRunFromAWrongClockIsDueNowAndATickIsCancelled) {
  AddSource("a", "0 0 1 1 *");
  state_.open = {Queued(1, 1), Queued(0, 0, RunKind::kManual)};
  for (Record& record : state_.open) record.scheduled_at = start_ + Minutes(500);
  TakeOver();
  const Decisions decisions = Advance(Seconds(1));
  EXPECT_THAT(Changes(decisions), ElementsAre("500 retry cancelled", "0 manual running"));
  EXPECT_EQ(decisions.starts.at(0)->record.source_id, 1);
}

TEST_F(SchedulerTest, ABackfillMakesUpForAMissedTickWhateverItsReasonSays) {
  AddSource("a", "0 0 1 1 *");
  state_.flows[0].health.problems = {
      {.cause = FlowProblem::Cause::kMissed, .latest = start_, .count = 5}};
  state_.open = {Queued(1, 1), Queued(1, 1)};
  state_.open[0].MakeUpMissedTick();
  std::swap(state_.open[0].reason, state_.open[1].reason);
  TakeOver();
  for (const JobPtr& job : Advance(Seconds(1)).starts) scheduler_->Finish(job->record.id, {});
  EXPECT_EQ(Advance(Seconds(2)).changes.flows.at(0)->health.CountOf(FlowProblem::Cause::kMissed),
            4);
}

TEST_F(SchedulerTest, StartsNothingOnceItIsHeld) {
  AddSource("a", "* * * * *");
  TakeOver();
  Advance(Minutes(1));
  scheduler_->Hold();
  scheduler_->Finish(1, {});
  const Decisions decisions = Advance(Minutes(5));
  EXPECT_THAT(Changes(decisions), ElementsAre("1 tick succeeded"));
  EXPECT_THAT(decisions.starts, IsEmpty());
  EXPECT_LT(decisions.changes.accounted_through, start_ + Minutes(2));
}

}  // namespace
}  // namespace cronwright::scheduler
