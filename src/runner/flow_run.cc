// A run as a whole, and the services that it gives its blocks.

#include "runner/flow_run.h"

#include <algorithm>

#include "base/utf8.h"
#include "expr/withheld.h"
#include "io/event_loop.h"
#include "io/offload.h"
#include "model/inputs.h"
#include "runner/output_log.h"
#include "runner/stored_values.h"

namespace cronwright::runner {
namespace {

using expr::Value;

constexpr size_t kMaxReasonBytes = 4096;

// Any database takes this as text.
std::string AsReason(const std::string& message) {
  std::string reason = ToValidUtf8(Abbreviate(message, kMaxReasonBytes));
  std::ranges::replace(reason, '\0', ' ');
  return reason;
}

}  // namespace

io::Tenant& TenantOf(const Launch& launch) {
  const std::string& project = launch.project->name;
  return launch.kind == RunKind::kAlert ? io::Tenant::Named(project + "/alerts")
                                        : io::Tenant::Named(project);
}

FlowRun::FlowRun(Launch launch, std::shared_ptr<ProjectContext> context,
                 const Surroundings& surroundings)
    : launch_(std::move(launch)), context_(std::move(context)), surroundings_(surroundings) {}

io::Task<Status> FlowRun::Complete() {
  yielded_at_ = Now();
  const bool is_taken_up = launch_.inheritance && launch_.inheritance->is_same_record;
  std::unique_ptr<io::Deadline> deadline;
  if (flow().timeout) {
    const Duration elapsed = absl::FromChrono(std::chrono::steady_clock::now() - launch_.started);
    deadline = std::make_unique<io::Deadline>(&cancellation_, *flow().timeout,
                                              is_taken_up ? elapsed : absl::ZeroDuration());
    limit_ = deadline.get();
  }
  Frame frame{.run = this, .cancellation = limit_, .place = &keeper_.root()};
  Status status = launch_.inheritance ? Inherit() : OkStatus();
  if (status.ok()) status = co_await io::Guarded(Prepare(frame));
  if (status.ok()) {
    if (keeper_.root().is_resumed()) ResumeOneWayCalls(frame);
    status = co_await io::Guarded(RunMainFlow(frame));
  }
  if (status.ok() && flow().output)
    status = Annotate(co_await io::Guarded(EvaluateOutput(frame)), "output");
  (co_await one_way_calls_.Join()).IgnoreError();
  // The run has not done its work if it was stopped in the middle of a one-way call.
  if (status.ok() && cancellation_.cancelled() &&
      (stopped_as_ == RunStatus::kFailed || !keeper_.root().PassesOf({kOneWayCalls}).empty())) {
    status = cancellation_.status();
  }
  if (is_taken_up && !is_left_) (co_await EndAbandonedCommands()).IgnoreError();
  co_return status;
}

io::Task<Status> FlowRun::Prepare(Frame& frame) {
  const Source* source = launch_.entry ? launch_.entry->source.get() : nullptr;
  if (source && !source->run_as_secret.empty()) {
    StatusOr<std::string> user = launch_.secrets->UserFor(source->run_as_secret);
    if (!user.ok()) co_return Annotate(user.status(), "runAs");
    user_ = *std::move(user);
  }

  if (const Value* error = launch_.input.Find("error")) co_return Failure("{}", error->AsString());

  static const Value kNoVariables = Value::Map();
  const Value& arguments = source ? source->arguments : flow().arguments;
  frame.vars = arguments.is_map() ? arguments : kNoVariables;
  const Value* given = launch_.input.Find("vars");
  Value vars = given ? *given : kNoVariables;
  // They were checked as the run was accepted, but a deploy may have changed the inputs since. A
  // run that goes on has its variables already.
  if (flow().inputs && launch_.kind != RunKind::kAlert && !keeper_.root().is_resumed()) {
    CO_ASSIGN_OR_RETURN(vars, flow().inputs->Check(vars, arguments));
  }
  for (const auto& [name, value] : vars.AsMap()) frame.vars.Set(name, value);

  // It goes on with the message that it had.
  if (keeper_.root().is_resumed()) co_return OkStatus();
  if (const Value* body = launch_.input.Find("body")) {
    frame.body = *body;
  } else if (source && source->payload) {
    StatusOr<Value> payload = co_await EvaluateIn(*source->payload, nullptr, /*is_kept=*/true);
    if (!payload.ok()) co_return Annotate(payload.status(), "payload");
    frame.SetBody(*std::move(payload));
  }
  co_return OkStatus();
}

void FlowRun::Stop(RunStatus status, const std::string& reason) {
  if (is_left_) return;
  keeper_.NoteStop();
  if (!cancellation_.cancelled()) stopped_as_ = status;
  if (status == RunStatus::kInterrupted) interruption_.Cancel(absl::CancelledError(reason));
  cancellation_.Cancel(absl::CancelledError(reason));
}

Outcome FlowRun::OutcomeOf(const Status& status) const {
  Outcome outcome{.elapsed = absl::FromChrono(std::chrono::steady_clock::now() - launch_.started)};
  if (user_ != kSystemUser) outcome.user = user_;
  if (status.ok()) {
    outcome.output = output_;
    return outcome;
  }
  const bool stopped = cancellation_.cancelled();
  outcome.status = stopped                            ? stopped_as_
                   : absl::IsDeadlineExceeded(status) ? RunStatus::kTimedOut
                                                      : RunStatus::kFailed;
  outcome.reason = AsReason(Mask(MessageOf(stopped ? cancellation_.status() : status)));
  return outcome;
}

Report FlowRun::TakeReport(std::optional<Outcome> outcome) {
  Report report{.id = launch_.id,
                .owner = launch_.owner,
                .sequence = reports_++,
                .outcome = std::move(outcome)};
  reporter_.Fill(report);
  keeper_.Fill(report);
  return report;
}

io::Task<StatusOr<Value>> FlowRun::Evaluate(const expr::Program& program, const Frame& frame) {
  return EvaluateIn(program, &frame, /*is_kept=*/false);
}

io::Task<StatusOr<Value>> FlowRun::EvaluateToKeep(const expr::Program& program,
                                                  const Frame& frame) {
  return EvaluateIn(program, &frame, /*is_kept=*/true);
}

io::Task<StatusOr<Value>> FlowRun::EvaluateIn(const expr::Program& program, const Frame* frame,
                                              bool is_kept) {
  NotingBindings bindings(variables_, frame, reporter_.secrets());
  StatusOr<Value> result = program.Evaluate(bindings, expr::kQuickCost);
  if (expr::IsOverBudget(result.status())) {
    bindings.Settle();
    result = co_await io::Compute(frame ? *frame->cancellation : *limit_,
                                  [&] { return program.Evaluate(bindings); });
    // The expression is not to blame for a wait that was cut short.
    if (absl::IsDeadlineExceeded(result.status()) || absl::IsCancelled(result.status()))
      co_return result;
  }
  if (result.ok() && result->may_withhold() && !is_kept) {
    if (const Status status = expr::CheckNoneWithheld(*result); !status.ok()) result = status;
  }
  if (result.ok()) co_return result;
  evaluation_failed_ = true;
  co_return Failure("{} in `{}`", MessageOf(result.status()),
                    Abbreviate(Mask(program.source()), 200));
}

void FlowRun::Log(LogKind kind, std::string_view text) {
  left_out_action_ |= kind == LogKind::kPlan;
  reporter_.Log(kind, Mask(text));
}

std::unique_ptr<CommandLog> FlowRun::OpenCommandLog(CommandLog::Options options) {
  return std::make_unique<OutputLog>(reporter_, std::move(options));
}

void FlowRun::SetWaitingFor(const Frame& frame, std::string_view what) {
  reporter_.SetWaitingFor(&frame, Mask(what));
}

void FlowRun::SetWait(const Frame& frame, std::string_view what, Time since) {
  SetWaitingFor(frame, what);
  what.empty() ? reporter_.EndWait(&frame) : reporter_.BeginWait(&frame, since);
}

std::string FlowRun::Mask(std::string_view text) const {
  return reporter_.masker().ForDisplay(text);
}

std::string_view FlowRun::WithoutCutSecret(std::string_view text) const {
  return reporter_.masker().WithoutCutSecret(text);
}

void FlowRun::Print(Stream stream, std::string_view line) {
  (stream == Stream::kStdout ? surroundings_.out : surroundings_.err)
      ->Print(Mask(line), project().name);
}

StatusOr<std::shared_ptr<Connection>> FlowRun::Connect(const Connector& connector) {
  return context_->Connect(connector, user_);
}

io::Task<StatusOr<std::optional<Value>>> FlowRun::ReadValue(ValueAddress address,
                                                            const Frame& frame) {
  CO_RETURN_IF_ERROR(launch_.secrets->CheckStore(address.store, user_));
  ValueStore* values =
      address.durable ? surroundings_.durable_values : surroundings_.volatile_values;
  ValueKey key{project().name, address.store, address.key};
  co_return co_await ReadStored(*values, std::move(key), *frame.cancellation);
}

io::Task<Status> FlowRun::WriteValue(ValueAddress address, std::optional<Value> value,
                                     std::optional<Duration> time_to_live, const Frame& frame) {
  CO_RETURN_IF_ERROR(launch_.secrets->CheckStore(address.store, user_));
  ValueStore* values =
      address.durable ? surroundings_.durable_values : surroundings_.volatile_values;
  ValueKey key{project().name, address.store, address.key};
  co_return co_await WriteStored(*values, std::move(key), std::move(value), time_to_live,
                                 *frame.cancellation);
}

}  // namespace cronwright::runner
