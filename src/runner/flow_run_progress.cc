// How a run goes on from stored progress, rests, and is left to the next server.

#include <algorithm>

#include "io/event_loop.h"
#include "runner/flow_run.h"
#include "runner/progress/resumption.h"

namespace cronwright::runner {

Status FlowRun::Inherit() {
  const Inheritance& inheritance = *launch_.inheritance;
  const Status taken_up = keeper_.TakeUp(inheritance);
  const StatusOr<Resumption> fitted =
      taken_up.ok() ? FitProgress(inheritance, project(), flow(), launch_.entry) : taken_up;
  if (fitted.ok()) {
    if (fitted->snapshot) {
      keeper_.Adopt(*fitted->snapshot);
      reporter_.secrets().Inherit(fitted->snapshot->secrets, launch_);
    }
    if (inheritance.is_same_record || !fitted->snapshot) return OkStatus();
    Log(LogKind::kInfo, "resuming where the attempt before left off");
    for (const std::string& note : fitted->notes) Log(LogKind::kInfo, note);
    return OkStatus();
  }
  // An alert that is sent twice is better than none.
  if (launch_.kind == RunKind::kAlert && !inheritance.is_same_record) return OkStatus();
  keeper_.HandOn();
  if (!inheritance.is_same_record) return Annotate(fitted.status(), "it cannot be resumed");
  Interrupt(fmt::format("its server stopped, and it cannot go on: {}", MessageOf(fitted.status())));
  return fitted.status();
}

void FlowRun::Interrupt(const std::string& reason) {
  // A supervisor that has given up is gone, and cannot say why.
  const Duration survive = keeper_.survive();
  const bool is_overdue = launch_.inheritance && launch_.inheritance->is_same_record &&
                          launch_.inheritance->unserved >= survive;
  Stop(RunStatus::kInterrupted,
       is_overdue ? fmt::format("it was without a server for longer than its `survive` of {}",
                                WriteDuration(survive))
                  : reason);
}

void FlowRun::ResumeOneWayCalls(const Frame& frame) {
  const std::vector<int64_t> numbers = keeper_.root().PassesOf({kOneWayCalls});
  if (!numbers.empty()) one_way_calls_made_ = numbers.back();
  for (const int64_t number : numbers) {
    const std::string& name = keeper_.root().step().inner.at({kOneWayCalls, number}).flow;
    one_way_calls_.Start(RunOneWay(number, *project().FindFlow(name), frame));
  }
}

io::Task<Status> FlowRun::EndAbandonedCommands() {
  io::TaskGroup group;
  for (std::string& command : keeper_.AbandonedCommands()) {
    if (surroundings_.end_command) group.Start(surroundings_.end_command(std::move(command)));
  }
  co_return co_await group.Join();
}

io::Task<Status> FlowRun::Sleep(Duration duration, const Frame& frame) {
  StepMark& step = Walk::Of(frame).step();
  const Time now = Now();
  if (!step.wake_at) step.wake_at = now + duration;
  const std::unique_ptr<Rest> rest = BeginRest(frame, {});
  const Duration left = std::clamp(*step.wake_at - now, absl::ZeroDuration(), duration);
  CO_RETURN_IF_ERROR(co_await io::Sleep(left, *frame.cancellation));
  step.wake_at.reset();
  co_return OkStatus();
}

std::unique_ptr<Rest> FlowRun::BeginRest(const Frame& frame,
                                         std::unique_ptr<Rest::Options> options) {
  return frame.is_look ? nullptr : keeper_.BeginRest(Walk::Of(frame), std::move(options));
}

const Rest::Saved* FlowRun::TakenUp(const Frame& frame) { return keeper_.TakenUp(Walk::Of(frame)); }

Duration FlowRun::survive(const Frame& frame) const {
  return frame.is_look ? absl::ZeroDuration() : keeper_.survive();
}

void FlowRun::LeaveIfReady() {
  if (!keeper_.can_be_left()) return;
  is_left_ = true;
  const Status why = absl::CancelledError("left to the next server");
  interruption_.Cancel(why);
  cancellation_.Cancel(why);
}

Report FlowRun::TakeLeave() {
  return {.id = launch_.id, .owner = launch_.owner, .sequence = reports_++, .is_left = true};
}

}  // namespace cronwright::runner
