#include "runner/variables.h"

#include "expr/or_null.h"
#include "model/project.h"
#include "model/variables.h"

namespace cronwright::runner {
namespace {

using expr::Value;

// A run that waited for nothing, as a manual one, still has a place for each flow named.
Value AfterOf(const Launch& launch) {
  if (!launch.after.is_null()) return launch.after;
  Value after = Value::Map();
  for (size_t i = 0; launch.flow->after && i < launch.flow->after->flows.size(); ++i) {
    after.Set(launch.flow->after->flows[i].written,
              Value::Object({{"run", {}}, {"tick", {}}, {"status", {}}, {"output", {}}}));
  }
  return after;
}

template <typename Make>
const Value& Once(Value& slot, Make make) {
  if (slot.is_null()) slot = make();
  return slot;
}

}  // namespace

const std::string& RunVariables::correlation_id() const {
  static const std::string kNone;
  return launch_.entry ? launch_.entry->source->correlation_id : kNone;
}

const Value& RunVariables::Event() {
  return Once(event_, [this] { return PeekEvent(); });
}

Value RunVariables::PeekEvent() const {
  if (!event_.is_null()) return event_;
  const Entry* entry = launch_.added_name.empty() ? launch_.entry : nullptr;
  const schedule::Timetable* timetable =
      entry && !entry->source->webhook ? &entry->timetable : nullptr;
  if (launch_.timetable) timetable = &*launch_.timetable;
  Value event = Value::Object(
      {{"fireAt", Value::Timestamp(launch_.fire_at)},
       {"previousFireAt",
        timetable ? expr::TimestampOrNull(timetable->Previous(launch_.fire_at)) : Value()},
       {"lastSuccessAt", expr::TimestampOrNull(launch_.last_success_tick)},
       {"spec", timetable ? Value::String(timetable->expression()) : Value()},
       {"timezone",
        Value::String(timetable ? timetable->zone_name() : launch_.project->files.timezone)},
       {"source", Value::String(entry ? entry->source->name : launch_.added_name.str())},
       {"kind", Value::String(NameOf(launch_.kind))},
       {"after", AfterOf(launch_)}});
  // Every run of a flow with a webhook has them, so that its expressions need not ask.
  const std::vector<Entry>& entries = launch_.flow->entries;
  if (const Value* headers = launch_.input.Find("headers")) {
    event.Set("headers", *headers);
  } else if (!entries.empty() && entries.back().source->webhook) {
    event.Set("headers", Value::Map());
  }
  return event;
}

const Value& RunVariables::EventId() {
  return Once(event_id_, [this] { return Value::String(WriteRunId(launch_.id, run_ids_)); });
}

const Value& RunBindings::Variable(int slot) {
  if (!frame_) return OfPayload(slot);
  switch (static_cast<BlockVariable>(slot)) {
    case BlockVariable::kBody:
      return frame_->body;
    case BlockVariable::kVars:
      return frame_->vars;
    case BlockVariable::kEnv:
      return run_.launch().project->env;
    case BlockVariable::kEventId:
      return frame_->event_id.is_null() ? run_.EventId() : frame_->event_id;
    case BlockVariable::kCorrelationId:
      return Once(correlation_id_, [this] { return Value::String(run_.correlation_id()); });
    case BlockVariable::kNow:
      return Once(now_, [] { return Value::Timestamp(Now()); });
    case BlockVariable::kInitiator:
      return Once(initiator_, [this] {
        const std::string& asker = run_.launch().initiator.str();
        return Value::String(run_.user() == kSystemUser && !asker.empty() ? asker : run_.user());
      });
    case BlockVariable::kEvent:
      break;
  }
  return run_.Event();
}

const Value& RunBindings::OfPayload(int slot) {
  switch (static_cast<PayloadVariable>(slot)) {
    case PayloadVariable::kNow:
      return Once(now_, [this] { return Value::Timestamp(run_.launch().fire_at); });
    case PayloadVariable::kSettings:
      return run_.launch().entry->source->settings;
    case PayloadVariable::kEvent:
      break;
  }
  return run_.Event();
}

StatusOr<Value> RunBindings::Secret(std::string_view name) {
  ASSIGN_OR_RETURN(const std::string text, run_.launch().secrets->Read(name, run_.user()));
  return Value::String(text);
}

void RunBindings::Settle() {
  run_.Event();
  run_.EventId();
}

}  // namespace cronwright::runner
