#include "operations/runs/control.h"

#include <algorithm>

#include "base/instants.h"
#include "base/utf8.h"
#include "expr/json.h"
#include "operations/names.h"
#include "operations/runs/history.h"
#include "operations/runs/resume.h"
#include "operations/times.h"
#include "store/cluster/replicas.h"
#include "store/projects/flow_settings.h"
#include "store/projects/flows.h"
#include "store/projects/sources.h"
#include "store/runs/offers.h"
#include "store/runs/run_input.h"
#include "store/runs/run_keys.h"
#include "store/runs/runs.h"

namespace cronwright::operations {
namespace {

constexpr size_t kMaxRunKeyBytes = 1024;

StatusOr<Triggered> RunOfKey(const Session& session, RunId id) {
  ASSIGN_OR_RETURN(std::optional<store::NamedRecord> run, store::FindRun(session.database, id));
  if (run) return Triggered{*std::move(run), /*is_repeat=*/true};
  return Failure("that key has started run {} already, whose record has been pruned",
                 ShortId(session, id));
}

StatusOr<store::NamedRecord> Submit(const Session& session, const StoredFlow& flow, Record record,
                                    const char* action) {
  RETURN_IF_ERROR(RequireDeployed(flow));
  record.initiator = session.actor.name;
  record.asked_at = session.database.Now();
  RETURN_IF_ERROR(session.database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(store::Enqueue(session.database, flow.project, {&record, 1}));
    if (record.id == 0) return Failure("another attempt at that tick has just been made");
    return session.Audit(action, flow.project,
                         fmt::format("{}, run {}", flow.name, ShortId(session, record.id)));
  }));
  return RunNamed(session, ShortId(session, record.id));
}

StatusOr<std::vector<StoredFlow>> DeployedFlowsNamed(const Session& session,
                                                     std::string_view name) {
  ASSIGN_OR_RETURN(std::vector<StoredFlow> flows, FlowsNamed(session, name));
  // Pausing a whole project must not stop its heartbeat.
  if (!WholeProjectOf(name).empty()) {
    std::erase_if(flows, [](const StoredFlow& flow) { return IsBuiltIn(flow.name); });
  }
  for (const StoredFlow& flow : flows) RETURN_IF_ERROR(RequireDeployed(flow));
  return flows;
}

// Ends the flows' pauses, begins `pauses`, and returns the names of the flows that changed. The
// project's ticks wait for this, so it is a few statements for any number of flows.
StatusOr<std::vector<std::string>> ReplacePauses(const Session& session,
                                                 const std::vector<StoredFlow>& flows,
                                                 std::vector<Pause> pauses,
                                                 const std::string& detail) {
  store::Store& database = session.database;
  std::vector<std::string> changed;
  if (flows.empty()) return changed;
  std::vector<FlowId> ids(flows.size());
  std::ranges::transform(flows, ids.begin(), &StoredFlow::id);
  RETURN_IF_ERROR(database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(store::Revise(database, flows.front().project));
    if (!pauses.empty()) RETURN_IF_ERROR(store::VoidOffers(database, flows.front().project));
    const Time now = database.Now();
    ASSIGN_OR_RETURN(std::vector<FlowId> ended, store::EndPauses(database, ids, now));
    std::ranges::sort(ended);
    for (Pause& pause : pauses) pause.span.from = std::min(now, pause.span.until);
    RETURN_IF_ERROR(store::AddPauses(database, pauses));
    for (const StoredFlow& flow : flows) {
      if (!pauses.empty() || std::ranges::binary_search(ended, flow.id))
        changed.push_back(flow.full_name());
    }
    if (changed.empty()) return OkStatus();
    return session.Audit(pauses.empty() ? "resume" : "pause", flows.front().project, detail);
  }));
  return changed;
}

}  // namespace

expr::Value RunInput::ToValue() const {
  expr::Value value = expr::Value::Map();
  if (body) value.Set("body", *body);
  if (vars.is_map()) value.Set("vars", vars);
  if (headers.is_map()) value.Set("headers", headers);
  return value;
}

StatusOr<std::string> RunInput::ToJson() const {
  const expr::Value value = ToValue();
  if (const Status status = expr::CheckLimits(value); !status.ok()) {
    return Invalid("the run's input: {}", MessageOf(status));
  }
  return expr::ToJson(value);
}

RunInput RunInputOf(const Fields& request) {
  const expr::Value* body = request.value().Find("body");
  return {body ? std::optional(*body) : std::nullopt, request.Get("vars")};
}

Status RequireDeployed(const StoredFlow& flow) {
  return flow.deployed ? OkStatus() : Invalid("{} is not deployed", flow.full_name());
}

StatusOr<expr::Value> CheckVars(const Session& session, const StoredFlow& flow,
                                const expr::Value& vars) {
  ASSIGN_OR_RETURN(const std::optional<Inputs> inputs, store::FindInputs(session.database, flow));
  return inputs ? inputs->Check(vars) : vars;
}

StatusOr<Triggered> Trigger(const Session& session, std::string_view flow, RunInput input,
                            std::optional<std::string_view> key) {
  // An empty one is most likely a variable that was not set, and would guard nothing.
  if (key && (key->empty() || key->size() > kMaxRunKeyBytes)) {
    return Invalid("an idempotency key has 1 to {} bytes", kMaxRunKeyBytes);
  }
  store::Store& database = session.database;
  ASSIGN_OR_RETURN(const StoredFlow stored, FlowNamed(session, flow));
  // Before the checks, which a deploy since the first request may have made stricter.
  ASSIGN_OR_RETURN(const RunId first, store::FindKeyedRun(database, stored.id, key.value_or("")));
  if (first != 0) return RunOfKey(session, first);
  RETURN_IF_ERROR(RequireDeployed(stored));
  ASSIGN_OR_RETURN(input.vars, CheckVars(session, stored, input.vars));
  Record record{
      .flow_id = stored.id, .kind = RunKind::kManual, .scheduled_at = WholeSecond(database.Now())};
  ASSIGN_OR_RETURN(record.input, input.ToJson());
  store::NamedRecord queued;
  const auto add = [&]() -> StatusOr<RunId> {
    if (input.body || (input.vars.is_map() && !input.vars.AsMap().empty())) {
      ASSIGN_OR_RETURN(record.input,
                       store::SealInput(database, stored.project, stored.id, record.input.str()));
    }
    ASSIGN_OR_RETURN(queued, Submit(session, stored, std::move(record), "trigger"));
    return queued.id;
  };
  ASSIGN_OR_RETURN(const store::KeyedRun run,
                   store::AddRunOnce(database, stored.id, key.value_or(""), add));
  return run.is_repeat ? RunOfKey(session, run.id) : Triggered{std::move(queued)};
}

StatusOr<store::NamedRecord> RetryRun(const Session& session, std::string_view run, bool resumes,
                                      const config::LoadOptions& load) {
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
  // What it follows may have run again since, so it is released afresh.
  next.following.clear();
  for (const store::NamedRecord& attempt : attempts) {
    if (IsOpen(attempt.status)) {
      return Failure("attempt {} (run {}) is still {}", attempt.attempt,
                     ShortId(session, attempt.id), NameOf(attempt.status));
    }
    next.attempt = std::max(next.attempt, attempt.attempt + 1);
  }
  ASSIGN_OR_RETURN(const auto periods, store::ListPeriods(session.database, flow.id));
  ASSIGN_OR_RETURN(const auto sources, store::ListSources(session.database, flow.id));
  RETURN_IF_ERROR(Annotate(store::RequireSource(next, periods, sources),
                           "that run cannot be retried with its own payload and user"));
  const auto has = [&](RunStatus status) {
    return std::ranges::count(attempts, status, &Record::status) > 0;
  };
  if (has(RunStatus::kMissed)) next.MakeUpMissedTick();
  if (has(RunStatus::kSucceeded)) {
    next.makes_up_missed_tick = false;
    next.reason.clear();
  }
  RETURN_IF_ERROR(RequireDeployed(flow));
  if (resumes) RETURN_IF_ERROR(PlanResume(session, flow, attempts, load, next));
  return Submit(session, flow, std::move(next), "retry");
}

StatusOr<store::NamedRecord> CancelRun(const Session& session, std::string_view run) {
  ASSIGN_OR_RETURN(const store::NamedRecord record, RunNamed(session, run));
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
  ASSIGN_OR_RETURN(const std::vector<StoredFlow> stored, DeployedFlowsNamed(session, flows));
  const std::string why = reason.empty() ? "" : ": " + ToValidUtf8(Abbreviate(reason, 500));
  const Time now = session.database.Now();
  std::vector<Pause> pauses;
  std::vector<std::vector<Period>> periods;
  if (!until.empty()) {
    ASSIGN_OR_RETURN(periods, store::ListPeriodsOfEach(session.database, stored));
  }
  for (size_t i = 0; i < stored.size(); ++i) {
    Span span{.from = now};
    if (!until.empty()) {
      ASSIGN_OR_RETURN(const Time end, ReadTime(until, ZoneOf(periods[i]), now, Leaning::kFuture));
      if (end <= now) return Invalid("{} is in the past", WriteInstant(end));
      // A tick at that very time runs.
      span.until = JustBefore(end);
    }
    pauses.push_back({stored[i].id, span, "paused by " + session.actor.name + why});
  }
  return ReplacePauses(session, stored, std::move(pauses), std::string(flows) + why);
}

StatusOr<std::vector<std::string>> ResumeFlows(const Session& session, std::string_view flows) {
  ASSIGN_OR_RETURN(const std::vector<StoredFlow> stored, DeployedFlowsNamed(session, flows));
  return ReplacePauses(session, stored, {}, std::string(flows));
}

StatusOr<bool> IsServed(const Session& session, std::string_view project) {
  ASSIGN_OR_RETURN(const std::vector<store::Replica> replicas,
                   store::ListReplicas(session.database));
  return std::ranges::any_of(replicas,
                             [&](const store::Replica& one) { return one.WouldRun(project); });
}

}  // namespace cronwright::operations
