// Random flows are hit at random places and go on from their progress, on a real Runner. This file
// plays the engine and the store.

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/invariant.h"
#include "blocks/catalog.h"
#include "config/load.h"
#include "runner/runner.h"
#include "runner/testing/random_flows.h"

namespace cronwright::runner {
namespace {

enum class Hit { kNone, kFail, kCancel, kLeave, kCrash };

using Lines = std::multiset<std::string>;

class Trial : public ValueStore {
 public:
  explicit Trial(const std::string& file) {
    const config::Loaded loaded =
        config::LoadFiles({"jobs.yaml", "/nonexistent", "UTC", {{"jobs.yaml", file}}},
                          {.catalog = &blocks::BuiltinCatalog(), .timezone = "UTC"});
    project_ = loaded.project;
  }

  bool is_loaded() const { return project_ != nullptr; }

  StatusOr<std::optional<std::string>> Read(const ValueKey& /*key*/) override {
    return std::nullopt;
  }

  Status Write(const ValueKey& key, const std::optional<std::string>& json,
               std::optional<Duration> /*time_to_live*/) override {
    if (key.store == "cache") return OkStatus();
    const std::lock_guard lock(mutex_);
    if ((hit_ != Hit::kFail || key.store != "aside") && writes_left_-- == 0) {
      if (hit_ == Hit::kFail) return Failure("hit");
      Strike();
    }
    effects.insert(key.key + " " + json.value_or(""));
    return OkStatus();
  }

  // One server's share of the run, which is hit after so many writes. Returns whether it succeeded.
  bool Serve(Hit hit, int writes) {
    Console console(STDERR_FILENO);
    io::Waker waker;
    Runner runner({.surroundings = {.run_ids = RunIds::Random(),
                                    .durable_values = this,
                                    .out = &console,
                                    .err = &console},
                   .waker = &waker});
    runner_ = &runner;
    hit_ = hit;
    writes_left_ = writes;
    has_crashed_ = false;
    const Flow* flow = project_->FindFlow(project_->FindFlow("main") ? "main" : "default");
    runner.Start({{.id = 1,
                   .project = project_,
                   .secrets = std::make_shared<Secrets>(),
                   .flow = flow,
                   .inheritance = stored_ ? std::make_shared<Inheritance>(*stored_) : nullptr,
                   .started = std::chrono::steady_clock::now()}});
    while (true) {
      waker.Wait(absl::Seconds(1));
      for (const Report& report : runner.TakeReports()) {
        const std::lock_guard lock(mutex_);
        if (!has_crashed_) Commit(report);
        if (report.is_last()) return End(report);
      }
    }
  }

  bool can_go_on() const { return !stored_ || stored_->progress.kind != Progress::Kind::kNone; }

  Lines effects;
  Lines steps;

 private:
  void Strike() {
    if (hit_ == Hit::kLeave) runner_->LeaveRuns();
    if (hit_ == Hit::kCancel) runner_->Stop(1, RunStatus::kCancelled, "cancelled");
    has_crashed_ = hit_ == Hit::kCrash;
    if (has_crashed_) runner_->Stop(1, RunStatus::kInterrupted, "crashed");
  }

  void Commit(const Report& report) {
    for (const LogEntry& entry : DecodeLog(report.log).value_or(std::vector<LogEntry>())) {
      if (entry.is_step()) steps.insert(entry.text);
    }
    if (report.progress) {
      Progress next = *report.progress;
      if (!next.state) next.state = stored_->progress.state;
      stored_ = {.progress = std::move(next)};
    }
    if (report.awaits_commit) runner_->Confirm(1, report.sequence);
  }

  bool End(const Report& report) {
    const bool is_at_rest = stored_ && stored_->progress.kind == Progress::Kind::kAtRest;
    const bool has_succeeded = report.outcome && report.outcome->status == RunStatus::kSucceeded;
    EXPECT_TRUE(has_succeeded || is_at_rest == report.is_left) << "a write was under way";
    if (stored_) stored_->is_same_record = is_at_rest;
    if (!report.outcome || has_crashed_) return false;
    EXPECT_TRUE(has_succeeded || writes_left_ < 0) << report.outcome->reason.str();
    return has_succeeded || writes_left_ >= 0;
  }

  std::shared_ptr<const Project> project_;
  std::optional<Inheritance> stored_;
  Runner* runner_ = nullptr;
  std::mutex mutex_;
  Hit hit_ = Hit::kNone;
  int writes_left_ = 0;
  bool has_crashed_ = false;
};

constexpr int kNever = 1 << 30;
constexpr int kMostHits = 8;

// Runs `file` once cleanly and once with hits, and has `check` compare the two.
void Compare(uint32_t seed, const std::string& file, const std::vector<Hit>& hits,
             void (*check)(const Trial& clean, const Trial& hit)) {
  SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, file));
  Trial clean(file);
  ASSERT_TRUE(clean.is_loaded());
  clean.Serve(Hit::kNone, kNever);
  Trial trial(file);
  std::mt19937 random(seed);
  for (int done = 0;; ++done) {
    const auto writes = static_cast<int>(random() % (clean.effects.size() / 3 + 2));
    if (trial.Serve(hits[random() % hits.size()], done < kMostHits ? writes : kNever)) break;
    ASSERT_TRUE(trial.can_go_on());
    ASSERT_LT(done, kMostHits);
  }
  check(clean, trial);
  EXPECT_EQ(BrokenInvariants(), 0);
}

uint32_t Seeds() {
  const char* given = std::getenv("CRONWRIGHT_RESUME_SEEDS");
  return given ? std::stoul(given) : 60;
}

void ExpectEachEffectOnce(const Trial& clean, const Trial& hit) {
  EXPECT_EQ(hit.effects, clean.effects);
}

TEST(ResumeTest, AFlowThatFailsOrIsStoppedAndIsResumedHasEachEffectOnce) {
  const std::vector<Hit> hits = {Hit::kFail, Hit::kFail, Hit::kCancel, Hit::kLeave};
  for (uint32_t seed = 1; seed <= Seeds() && !HasFailure(); ++seed) {
    Compare(seed, RandomNativeFile(seed, seed % 4 == 0), hits, ExpectEachEffectOnce);
    Compare(seed, RandomConcordFile(seed), hits, ExpectEachEffectOnce);
  }
}

TEST(ResumeTest, ARunThatIsLeftAndTakenUpAlsoLogsEachStepOnce) {
  const auto check = [](const Trial& clean, const Trial& hit) {
    EXPECT_EQ(hit.effects, clean.effects);
    EXPECT_EQ(hit.steps, clean.steps);
  };
  for (uint32_t seed = 1001; seed <= 1000 + Seeds() && !HasFailure(); ++seed) {
    Compare(seed, RandomNativeFile(seed, false), {Hit::kLeave}, check);
    Compare(seed, RandomConcordFile(seed), {Hit::kLeave}, check);
  }
}

TEST(ResumeTest, AFlowThatCommitsItsIntentsLosesNoEffectInACrash) {
  const auto check = [](const Trial& clean, const Trial& hit) {
    EXPECT_TRUE(std::ranges::includes(hit.effects, clean.effects));
    for (const std::string& effect : hit.effects) EXPECT_TRUE(clean.effects.contains(effect));
  };
  for (uint32_t seed = 2001; seed <= 2000 + Seeds() && !HasFailure(); ++seed) {
    Compare(seed, RandomNativeFile(seed, true), {Hit::kCrash, Hit::kLeave}, check);
  }
}

bool HoldsSteps(const std::vector<SettingSpec>& settings) {
  return std::ranges::any_of(settings, [](const SettingSpec& spec) {
    return spec.kind == SettingKind::kSteps || spec.kind == SettingKind::kFlow ||
           HoldsSteps(spec.fields);
  });
}

TEST(ResumeTest, TheRandomFlowsHaveEveryBlockThatHoldsSteps) {
  std::string all;
  for (uint32_t seed = 1; seed <= 60; ++seed) all += RandomNativeFile(seed, false);
  for (const BlockType& type : blocks::BuiltinCatalog().blocks) {
    if (!HoldsSteps(type.settings)) continue;
    EXPECT_TRUE(all.find("type: " + type.name + ",") != std::string::npos) << type.name;
  }
}

}  // namespace
}  // namespace cronwright::runner
