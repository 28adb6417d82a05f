#include "operations/reports/flow_view.h"

#include "operations/named_times.h"
#include "operations/runs/run_view.h"

namespace cronwright::operations {

Value PauseView(const Pause& pause) {
  return Value::Object(
      {{"since", View(pause.span.from)},
       {"until", pause.span.is_open() ? Value() : View(pause.span.until + absl::Microseconds(1))},
       {"reason", View(pause.reason)}});
}

Value ProblemView(const Problem& problem, Time now, const RunIds& run_ids) {
  return Value::Object(
      {{"cause", View(problem.cause)},
       {"project", View(problem.project)},
       {"flow", View(problem.flow)},
       {"message", View(problem.message)},
       {"times", TimesView(problem.message, problem.zone, problem.last_tick.value_or(now))},
       {"run", RunIdView(problem.run, run_ids)},
       {"source", View(problem.source)},
       {"since", View(problem.since)},
       {"firstTick", View(problem.first_tick)},
       {"lastTick", View(problem.last_tick)},
       {"count", Value::Number(problem.count)}});
}

Value FlowStatusView(const FlowStatus& status, Value schedule) {
  const StoredFlow& flow = status.flow;
  const std::optional<Duration> usual = flow.health.run_times.Median();
  Value view = Value::Object(
      {{"project", View(flow.project)},
       {"flow", View(flow.name)},
       {"active", Value::Bool(flow.active)},
       {"schedule", std::move(schedule)},
       {"timezone", status.timetables.empty() ? Value() : View(status.timetables[0].zone_name())},
       {"nextTick", View(status.next_tick)},
       {"lastSuccessAt", View(flow.health.last_success_tick)},
       {"failures", Value::Number(flow.health.CountOf(FlowProblem::Cause::kFailing))},
       {"usualMs", usual ? MillisecondsView(*usual) : Value()},
       {"running", Value::Number(status.running)},
       {"queued", Value::Number(status.queued)},
       {"waitingFor", View(status.waiting_for)},
       {"paused", status.pause ? PauseView(*status.pause) : Value()}});
  if (status.has_webhook) view.Set("hasWebhook", Value::Bool(true));
  if (status.added) {
    view.Set("added", Value::Object({{"count", Value::Number(status.added->listed)},
                                     {"waiting", Value::Number(status.added->waiting)},
                                     {"hasMore", Value::Bool(status.has_more_added)}}));
  }
  return view;
}

}  // namespace cronwright::operations
