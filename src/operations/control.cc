#include "operations/control.h"

#include <algorithm>

#include "base/instants.h"
#include "base/utf8.h"
#include "expr/json.h"
#include "operations/history.h"
#include "operations/names.h"
#include "operations/times.h"
#include "store/flows.h"
#include "store/replicas.h"
#include "store/run_input.h"
#include "store/runs.h"

namespace cronwright::operations {
namespace {

StatusOr<store::NamedRecord> Submit(const Session& session, const StoredFlow& flow, Record record,
                                    const char* action) {
  RETURN_IF_ERROR(RequireOperable(session, flow));
  record.initiator = session.actor.name;
  RETURN_IF_ERROR(session.database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(store::Enqueue(session.database, flow.project, {&record, 1}));
    if (record.id == 0) return Failure("another attempt at that tick has just been made");
    return session.Audit(action, flow.project,
                         fmt::format("{}, run {}", flow.name, ShortId(session, record.id)));
  }));
  return RunNamed(session, ShortId(session, record.id));
}

// Applies `change` to each flow in one transaction; it gives whether it did anything.
StatusOr<std::vector<std::string>> ChangeFlows(
    const Session& session, std::string_view name, const char* action, std::string_view detail,
    const std::function<StatusOr<bool>(const StoredFlow&, Time now)>& change) {
  ASSIGN_OR_RETURN(const std::vector<StoredFlow> flows, FlowsNamed(session, name));
  std::vector<std::string> changed;
  if (flows.empty()) return changed;
  RETURN_IF_ERROR(session.database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(store::Revise(session.database, flows.front().project));
    const Time now = session.database.Now();
    for (const StoredFlow& flow : flows) {
      RETURN_IF_ERROR(RequireOperable(session, flow));
      ASSIGN_OR_RETURN(const bool did, change(flow, now));
      if (did) changed.push_back(flow.full_name());
    }
    if (changed.empty()) return OkStatus();
    return session.Audit(action, flows.front().project,
                         fmt::format("{}{}{}", name, detail.empty() ? "" : ": ", detail));
  }));
  return changed;
}

}  // namespace

expr::Value RunInput::ToValue() const {
  expr::Value value = expr::Value::Map();
  if (body) value.Set("body", *body);
  if (vars.is_map()) value.Set("vars", vars);
  return value;
}

Status RequireOperable(const Session& session, const StoredFlow& flow) {
  RETURN_IF_ERROR(session.Require(Role::kOperator, flow.project));
  return flow.deployed ? OkStatus() : Invalid("{} is not deployed", flow.full_name());
}

StatusOr<store::NamedRecord> Trigger(const Session& session, std::string_view flow,
                                     const RunInput& input) {
  ASSIGN_OR_RETURN(const StoredFlow stored, FlowNamed(session, flow));
  RETURN_IF_ERROR(RequireOperable(session, stored));
  std::string json = expr::ToJson(input.ToValue());
  if (input.body || (input.vars.is_map() && !input.vars.AsMap().empty())) {
    ASSIGN_OR_RETURN(
        json, store::SealInput(session.database, stored.project, stored.id, std::move(json)));
  }
  return Submit(session, stored,
                {.flow_id = stored.id,
                 .kind = RunKind::kManual,
                 .scheduled_at = WholeSecond(session.database.Now()),
                 .input = std::move(json)},
                "trigger");
}

StatusOr<store::NamedRecord> RetryRun(const Session& session, std::string_view run) {
  ASSIGN_OR_RETURN(const store::NamedRecord record, RunNamed(session, run));
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(session, record.project + "/" + record.flow));
  if (record.count > 1) {
    return Invalid(
        "that record stands for {} ticks; run them with `cronwright backfill {} --from {} --to {}`",
        record.count, flow.full_name(), WriteInstant(record.scheduled_at),
        WriteInstant(record.last_instant()));
  }
  ASSIGN_OR_RETURN(const std::vector<store::NamedRecord> attempts, AttemptsOf(session, record));
  Record next = record.NextAttempt();
  for (const store::NamedRecord& attempt : attempts) {
    if (IsOpen(attempt.status)) {
      return Failure("attempt {} (run {}) is still {}", attempt.attempt,
                     ShortId(session, attempt.id), NameOf(attempt.status));
    }
    next.attempt = std::max(next.attempt, attempt.attempt + 1);
  }
  if (attempts.back().status == RunStatus::kMissed) next.reason = kBackfillsMissedTick;
  return Submit(session, flow, std::move(next), "retry");
}

StatusOr<store::NamedRecord> CancelRun(const Session& session, std::string_view run) {
  ASSIGN_OR_RETURN(const store::NamedRecord record, RunNamed(session, run));
  RETURN_IF_ERROR(session.Require(Role::kOperator, record.project));
  const std::string id = ShortId(session, record.id);
  RETURN_IF_ERROR(session.database.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(const bool was_open, store::Cancel(session.database, record.project, record.id,
                                                        "cancelled by " + session.actor.name));
    if (!was_open) return Failure("run {} has ended already", id);
    return session.Audit("cancel", record.project, fmt::format("{}, run {}", record.flow, id));
  }));
  return RunNamed(session, run);
}

StatusOr<std::vector<std::string>> PauseFlows(const Session& session, std::string_view flows,
                                              std::string_view until, std::string_view reason) {
  store::Database& database = session.database;
  const std::string why = ToValidUtf8(Abbreviate(reason, 500));
  const auto pause = [&](const StoredFlow& flow, Time now) -> StatusOr<bool> {
    Span span{.from = now};
    if (!until.empty()) {
      ASSIGN_OR_RETURN(const absl::TimeZone zone, ZoneOf(session, flow.id));
      ASSIGN_OR_RETURN(const Time end, ReadTime(until, zone, now, Leaning::kFuture));
      if (end <= now) return Invalid("{} is in the past", WriteInstant(end));
      // A tick at that very time runs.
      span.until = JustBefore(end);
    }
    RETURN_IF_ERROR(store::EndPause(database, flow.id, now).status());
    RETURN_IF_ERROR(store::AddPause(database, {flow.id, span,
                                               fmt::format("paused by {}{}{}", session.actor.name,
                                                           why.empty() ? "" : ": ", why)}));
    return true;
  };
  return ChangeFlows(session, flows, "pause", why, pause);
}

StatusOr<std::vector<std::string>> ResumeFlows(const Session& session, std::string_view flows) {
  return ChangeFlows(session, flows, "resume", "", [&](const StoredFlow& flow, Time now) {
    return store::EndPause(session.database, flow.id, now);
  });
}

StatusOr<bool> IsServed(const Session& session, std::string_view project) {
  ASSIGN_OR_RETURN(const std::vector<store::Replica> replicas,
                   store::ListReplicas(session.database));
  return std::ranges::any_of(replicas,
                             [&](const store::Replica& one) { return one.WouldRun(project); });
}

}  // namespace cronwright::operations
