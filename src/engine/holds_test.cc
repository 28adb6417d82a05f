// What a pause holds back, and what becomes of a flow that a reload removes or renames.

#include "engine/testing/story.h"
#include "operations/names.h"
#include "operations/projects/deploy.h"
#include "operations/runs/control.h"

namespace cronwright::engine {
namespace {

class HoldsTest : public EngineTest {
 protected:
  void Pause(const std::string& flow = "f", const std::string& until = "") {
    ASSERT_TRUE(operations::PauseFlows(session_, flow, until, "").ok());
    world_.Run(absl::Seconds(1));
  }
  void Resume() {
    ASSERT_TRUE(operations::ResumeFlows(session_, "f").ok());
    world_.Run({});
  }
  void Trigger() {
    ASSERT_TRUE(operations::Trigger(session_, "f", {}).ok());
    world_.Run(absl::Seconds(1));
  }
  void Reload(const std::string& flows) {
    world_.Deploy("concurrencyGroups: [{name: g, runs: 1}]\nflows:" + flows, /*is_reload=*/true);
    world_.Run({});
  }
  std::string WaitingFor() { return world_.Records("f").back().waiting_for.str(); }
};

constexpr char kOtherFlow[] = "\n  - {name: other, run: y}";

TEST_F(HoldsTest, APauseSkipsQueuedTicks) {
  RunsTake(absl::Seconds(150));
  Serve("schedule: '* * * * *', overlap: queue");
  world_.Run(absl::Seconds(160));
  Pause();
  world_.Run(absl::Seconds(25));
  EXPECT_EQ(History(), "09:00 succeeded, 09:01 skipped, 09:02 skipped");
  EXPECT_EQ(world_.Records("f").back().reason, "paused by ann");
}

TEST_F(HoldsTest, APauseHoldsARetryAcrossARestartUntilItRunsOut) {
  RunsTake({}, RunStatus::kFailed);
  Serve("schedule: '0 9 * * *', retry: {attempts: 2, delay: 1m}");
  world_.Run(absl::Seconds(40));
  Pause("f", "09:30");
  EXPECT_EQ(WaitingFor(), "the pause to end");
  Outage(absl::Minutes(5));
  world_.Run(absl::Hours(1));
  EXPECT_EQ(Starts(), "09:00 09:00@09:30");
}

TEST_F(HoldsTest, ARetryKeepsItsDelayAfterAShortPause) {
  RunsTake({}, RunStatus::kFailed);
  Serve("schedule: '0 9 * * *', retry: {attempts: 2, delay: 10m}");
  world_.Run(absl::Seconds(40));
  Pause();
  Resume();
  EXPECT_EQ(WaitingFor(), "");
  world_.Run(absl::Hours(1));
  EXPECT_EQ(Starts(), "09:00 09:00@09:10");
}

TEST_F(HoldsTest, APauseHoldsWhatWasAskedBeforeItButNotMeanwhile) {
  RunsTake(absl::Seconds(10));
  Serve("schedule: '0 0 * * *', overlap: queue");
  ASSERT_EQ(Backfill({.from = "2d"}), 2);
  world_.Run(absl::Seconds(1));
  Trigger();
  Pause();
  world_.Run(absl::Minutes(1));
  EXPECT_EQ(History(), "00:00 backfill succeeded, 00:00 backfill queued, 08:59:31 manual queued");
  Trigger();
  ASSERT_EQ(Backfill({.from = "3d"}), 1);
  world_.Run(absl::Minutes(1));
  EXPECT_EQ(world_.RunsOf("f").size(), 3);
  Resume();
  world_.Run(absl::Minutes(1));
  EXPECT_EQ(world_.RunsOf("f").size(), 5);
}

TEST_F(HoldsTest, APauseHoldsNoAlert) {
  RunsTake({}, RunStatus::kFailed);
  Serve("schedule: '0 9 * * *', alert: pager", kPager);
  Pause("pager");
  world_.Run(absl::Minutes(1));
  EXPECT_EQ(Alerts(), "failed");
}

TEST_F(HoldsTest, AFlowThatIsBackWithinAMinuteLosesNoTick) {
  const std::string flow = "\n  - {name: f, run: x, schedule: '0 9 * * *', catchUp: false}";
  Reload(flow);
  Restart();
  Reload(kOtherFlow);
  world_.Run(absl::Seconds(50));
  EXPECT_EQ(History(), "09:00 queued");
  Reload(flow);
  world_.Run(absl::Hours(24));
  EXPECT_EQ(Starts(), "09:00@09:00:20 09:00");
}

TEST_F(HoldsTest, ARunThatFailsWhileItsFlowIsGoneIsRetriedOnceThatIsBack) {
  const std::string flow =
      "\n  - {name: f, run: x, schedule: '0 9 * * *', retry: {attempts: 2, delay: 50s}}";
  RunsTake(absl::Seconds(10), RunStatus::kFailed);
  Reload(flow);
  Restart();
  world_.Run(absl::Seconds(35));
  Reload(kOtherFlow);
  world_.Run(absl::Seconds(20));
  Reload(flow);
  world_.Run(absl::Minutes(5));
  EXPECT_EQ(Starts(), "09:00 09:00@09:01");
}

TEST_F(HoldsTest, AFlowThatStaysAwayHasItsLastTicksOnRecord) {
  Serve("schedule: '*/20 * * * * *'");
  Reload(kOtherFlow);
  world_.Run(absl::Minutes(5));
  EXPECT_EQ(History(), "08:59:40 skipped, 09:00 skipped, 09:00:20 skipped");
  EXPECT_EQ(world_.Records("f").back().reason, "the flow was removed");
  EXPECT_EQ(Problems(), "");
}

struct Edit {
  const char* name;
  const char* flows;
  bool is_reload;
  const char* problems = "";
};

class EditTest : public HoldsTest, public testing::WithParamInterface<Edit> {
 protected:
  // The run of 09:00 fails after ten seconds, and the edit comes so long after its start.
  void FailAround(absl::Duration edit, const std::string& settings) {
    const std::string head = "defaults: {alert: pager" + settings + "}\nflows:" + kPager;
    RunsTake(absl::Seconds(10), RunStatus::kFailed);
    world_.Deploy(
        head +
        "\n  - {name: f, run: x, sources: [{name: a, type: cron, settings: {schedule: '0 9 "
        "* * *'}}]}");
    Restart();
    world_.Run(absl::Seconds(30) + edit);
    world_.Deploy(head + GetParam().flows, GetParam().is_reload);
    world_.Run(absl::Minutes(10));
    EXPECT_EQ(Starts(), "09:00");
    EXPECT_EQ(Alerts("flow") + " " + Alerts(), "p/f failed");
    EXPECT_EQ(Alerts("run"),
              WriteRunId(world_.Records("f").front().id, session_.database.run_ids()));
    EXPECT_EQ(Problems(), GetParam().problems);
    if (Problems().empty()) return;
    RunsTake({});
    Trigger();
    EXPECT_EQ(Alerts() + "; " + Problems(), "failed, recovered; ");
  }
};

TEST_P(EditTest, HidesNoFailureOfARunUnderWay) { FailAround(absl::Seconds(5), ""); }

TEST_P(EditTest, HidesNoFailureThatWasToBeRetried) {
  FailAround(absl::Seconds(5), ", retry: {attempts: 3, delay: 2m}");
}

TEST_P(EditTest, HidesNoFailureWhoseRetryWaits) {
  FailAround(absl::Seconds(20), ", retry: {attempts: 3, delay: 2m}");
}

INSTANTIATE_TEST_SUITE_P(
    , EditTest,
    testing::Values(Edit{"ADeployThatRemoves", "", false}, Edit{"AReloadThatRemoves", "", true},
                    Edit{"ADeployThatRenames", "\n  - {name: g, run: x}", false},
                    Edit{"AReloadThatRenames", "\n  - {name: g, run: x}", true},
                    Edit{"OneThatRemovesTheSource", "\n  - {name: f, run: x}", true, "failing"}),
    [](const auto& info) { return info.param.name; });

TEST_F(HoldsTest, AFlowThatIsBackAlertsItsNextFailureAnew) {
  RunsTake({}, RunStatus::kFailed);
  Serve("alert: pager", kPager);
  Trigger();
  Deploy("alert: pager, description: edited", kPager);
  Trigger();
  EXPECT_EQ(Alerts(), "failed");
  world_.Deploy(std::string("flows:") + kPager);
  world_.Run(absl::Minutes(1));
  Deploy("alert: pager", kPager);
  for (int i = 0; i < 2; ++i) {
    Trigger();
    Outage(absl::Seconds(1));
  }
  EXPECT_EQ(Alerts(), "failed, failed");
}

TEST_F(HoldsTest, AnUndeployEndsTheWait) {
  Serve("schedule: '*/20 * * * * *'");
  Reload(kOtherFlow);
  world_.Run(absl::Seconds(15));
  ASSERT_TRUE(operations::Undeploy(session_, "p").ok());
  world_.Run(absl::Minutes(5));
  EXPECT_EQ(History(), "08:59:40 cancelled");
}

TEST_F(HoldsTest, RenamingAFlowFreesNoSlot) {
  const auto flows = [](const char* name) {
    return fmt::format(
        "\n  - {{name: {}, run: x, schedule: '* * * * *', overlap: skip, concurrencyGroup: g}}"
        "\n  - {{name: other, run: y, schedule: '1 9 * * *', concurrencyGroup: g}}",
        name);
  };
  RunsTake(absl::Seconds(150));
  Reload(flows("first"));
  Restart();
  world_.Run(absl::Seconds(40));
  Reload(flows("second"));
  Reload(flows("f"));
  world_.Run(absl::Seconds(150));
  EXPECT_EQ(History("first"), "09:00 succeeded");
  EXPECT_EQ(History(), "09:01 skipped x2");
  EXPECT_EQ(Starts("other"), "09:01@09:02:30");
}

}  // namespace
}  // namespace cronwright::engine
