#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "io/cancellation.h"
#include "io/quota.h"
#include "io/task.h"
#include "io/tenant.h"
#include "io/wait_queue.h"
#include "model/block.h"
#include "model/executor.h"
#include "model/value_store.h"
#include "runner/console.h"
#include "runner/progress/keeper.h"
#include "runner/project_context.h"
#include "runner/run_reporter.h"
#include "runner/variables.h"

namespace cronwright::runner {

/// What all runs of a process share. Everything it points to outlives them.
struct Surroundings {
  RunIds run_ids;
  ValueStore* durable_values = nullptr;
  ValueStore* volatile_values = nullptr;
  Console* out = nullptr;
  Console* err = nullptr;
  /// Print commands' output as well as logging it.
  bool echo_output = false;
  bool dry_run = false;
  /// False where no store confirms reports.
  bool keeps_progress = true;
  Duration store_round_trip;
  /// Called when a run has news to report after it had none.
  std::function<void(RunId)> on_log;
  /// Called when a run needs its report taken on the loop's next turn.
  std::function<void(RunId)> on_urgent_news;
  /// Asks for ProgressKeeper::NoteReviewTime.
  std::function<void(RunId, std::chrono::steady_clock::time_point)> review_at;
  /// Ends a kept command that no step will come back to.
  std::function<io::Task<Status>(std::string command)> end_command;
};

/// Whose shares a run uses: its project's. Alerts have shares of their own, so that none waits
/// behind the trouble that it reports.
io::Tenant& TenantOf(const Launch& launch);

/// One run, from its payload to its outcome. For the event loop.
class FlowRun : public Run {
 public:
  /// How deep blocks may nest, counted through calls of other flows.
  static constexpr int kMaxDepth = 200;
  /// Calls of flows that are under way in one run. Past that it fails.
  static constexpr int kMaxCalls = 30'000;
  /// With this many one-way calls under way, the run's own flow waits to make another.
  static constexpr int kMaxOneWayCalls = 5'000;

  FlowRun(Launch launch, std::shared_ptr<ProjectContext> context, const Surroundings& surroundings);

  io::Task<Status> Complete();
  Outcome OutcomeOf(const Status& status) const;
  void Stop(RunStatus status, const std::string& reason);
  /// If the store has all that the next server needs, unwinds without any further effect.
  void LeaveIfReady();
  ProgressKeeper& keeper() { return keeper_; }

  /// What has changed since the last report.
  Report TakeReport(std::optional<Outcome> outcome);
  /// The last report of a run that is left.
  Report TakeLeave();
  const Launch& launch() const { return launch_; }

  const Project& project() const override { return *launch_.project; }
  const Flow& flow() const override { return *launch_.flow; }
  std::string id() const override { return WriteRunId(launch_.id, surroundings_.run_ids); }
  Time fire_at() const override { return launch_.fire_at; }
  const std::string& correlation_id() const override { return variables_.correlation_id(); }
  bool dry_run() const override { return surroundings_.dry_run; }
  io::Cancellation& interruption() override { return interruption_; }

  io::Task<StatusOr<expr::Value>> Evaluate(const expr::Program& program,
                                           const Frame& frame) override;
  io::Task<StatusOr<expr::Value>> EvaluateToKeep(const expr::Program& program,
                                                 const Frame& frame) override;
  using Run::Execute;
  io::Task<Status> Execute(const Part& part, Frame& frame, int64_t pass) override;
  io::Task<Status> Call(const Part& part, const Flow& flow, Frame& frame) override;
  io::Task<Status> CallOneWay(const Flow& flow, Frame frame) override;
  io::Task<Status> Sleep(Duration duration, const Frame& frame) override;
  std::unique_ptr<Rest> BeginRest(const Frame& frame,
                                  std::unique_ptr<Rest::Options> options) override;
  const Rest::Saved* TakenUp(const Frame& frame) override;
  Duration survive(const Frame& frame) const override;
  bool is_left() const override { return is_left_; }
  void Interrupt(const std::string& reason) override;
  void Log(LogKind kind, std::string_view text) override;
  std::unique_ptr<CommandLog> OpenCommandLog(CommandLog::Options options) override;
  void SetWaitingFor(const Frame& frame, std::string_view what) override;
  void SetWait(const Frame& frame, std::string_view what, Time since) override;
  void Print(Stream stream, std::string_view line) override;
  std::string Mask(std::string_view text) const override;
  std::string_view WithoutCutSecret(std::string_view text) const override;
  StatusOr<std::shared_ptr<Connection>> Connect(const Connector& connector) override;
  io::Task<StatusOr<std::optional<expr::Value>>> ReadValue(ValueAddress address,
                                                           const Frame& frame) override;
  io::Task<Status> WriteValue(ValueAddress address, std::optional<expr::Value> value,
                              std::optional<Duration> time_to_live, const Frame& frame) override;

 private:
  io::Task<Status> Prepare(Frame& frame);
  Status Inherit();
  io::Task<Status> EvaluateOutput(const Frame& frame);
  void ResumeOneWayCalls(const Frame& frame);
  io::Task<Status> EndAbandonedCommands();
  io::Task<Status> RunMainFlow(Frame& frame);
  Status AdmitCall(const Flow& flow, const Frame& frame, io::Charge& memory);
  io::Task<Status> RunCall(Lane lane, const Flow& flow, Frame& frame);
  io::Task<Status> RunFlow(const Flow& flow, const Entry* entry, Frame& frame);
  io::Task<Status> RunOneWay(int64_t number, const Flow& flow, Frame frame);
  io::Task<Status> TryOnce(const Step& step, Frame& frame);
  io::Task<Status> TryOnceAdmitted(const Step& step, Frame& frame);
  void EndTry(Walk& walk);
  io::Task<Status> RunWithRetries(const Step& step, Frame& frame);
  io::Task<StatusOr<expr::Value>> EvaluateIn(const expr::Program& program, const Frame* frame,
                                             bool is_kept);
  Status NoteEnd(const Step& step, Frame& frame, Time began, Time now, const Status& status);

  const Launch launch_;
  const std::shared_ptr<ProjectContext> context_;
  const Surroundings& surroundings_;
  std::string user_ = kSystemUser;
  RunVariables variables_{launch_, surroundings_.run_ids, user_};
  io::Cancellation cancellation_{TenantOf(launch_)};
  io::Cancellation interruption_{cancellation_.tenant()};
  /// The run's own, which includes its timeout.
  io::Cancellation* limit_ = &cancellation_;
  io::TaskGroup one_way_calls_;
  io::WaitQueue one_way_room_;
  int one_way_calls_under_way_ = 0;
  int calls_under_way_ = 0;
  RunReporter reporter_{launch_.id, context_->masker(), surroundings_};
  ProgressKeeper keeper_{launch_, surroundings_, reporter_, variables_, cancellation_};
  /// As in Outcome.
  RareText output_;
  int64_t one_way_calls_made_ = 0;
  bool is_left_ = false;
  Time yielded_at_;
  RunStatus stopped_as_ = RunStatus::kCancelled;
  int reports_ = launch_.inheritance ? launch_.inheritance->next_sequence : 0;
  /// In a dry run: an action was left out, and since the latest block began an expression failed.
  bool left_out_action_ = false;
  bool evaluation_failed_ = false;
};

}  // namespace cronwright::runner
