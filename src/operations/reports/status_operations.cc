// The state of the whole: problems, servers, live changes and metrics.

#include <algorithm>
#include <map>

#include "operations/reports/flow_view.h"
#include "operations/reports/metrics.h"
#include "operations/schedules/ticks.h"
#include "operations/table/call.h"
#include "store/projects/survey.h"

namespace cronwright::operations {
namespace {

constexpr int kRoundsPerPulse = 4;

Value ReplicaView(const Session& session, const store::Replica& replica) {
  Value labels = Value::Map();
  for (const auto& [name, value] : replica.labels) labels.Set(name, Value::String(value));
  std::vector<std::string> projects = replica.projects;
  std::erase_if(projects,
                [&](const auto& name) { return !session.actor.May(Role::kViewer, name); });
  return Value::Object(
      {{"name", View(replica.name)},
       {"labels", std::move(labels)},
       {"since", View(replica.since)},
       {"stopping", Value::Bool(replica.state == store::Replica::State::kStopping)},
       {"skewMs", MillisecondsView(replica.skew)},
       {"projects", replica.projects.empty() ? Value() : ListView(projects)}});
}

Value ProjectStatusView(const Overview& overview, const store::StoredProject& project) {
  const auto leader = std::ranges::find(overview.replicas, project.leader, &store::Replica::id);
  return Value::Object(
      {{"name", View(project.name)},
       {"version", Value::Number(project.version)},
       {"path", View(project.path)},
       {"leader", leader == overview.replicas.end() ? Value() : View(leader->name)}});
}

// Many flows share a timetable, and putting one into words costs more than the rest of its row.
Value FlowStatusesView(const std::vector<FlowStatus>& flows) {
  std::map<const schedule::Plan*, Value> descriptions;
  return ListView(flows, [&](const FlowStatus& flow) {
    if (flow.timetables.size() != 1) return FlowStatusView(flow, View(Describe(flow.timetables)));
    Value& description = descriptions[&flow.timetables.front().plan()];
    if (description.is_null()) description = View(Describe(flow.timetables));
    return FlowStatusView(flow, description);
  });
}

StatusOr<Value> HandleGetStatus(const Call& call) {
  ASSIGN_OR_RETURN(const Overview overview, GetOverview(call.session()));
  const int64_t limit = call.Number("limit");
  std::map<std::string, int64_t> by_cause;
  std::vector<Value> problems;
  for (const Problem& problem : overview.problems) {
    if (++by_cause[problem.cause] > limit && limit != 0) continue;
    problems.push_back(ProblemView(problem, overview.now, call.database().run_ids()));
  }
  Value counts = Value::Map();
  for (const auto& [cause, count] : by_cause) counts.Set(cause, Value::Number(count));
  const auto replica_view = [&](const auto& one) { return ReplicaView(call.session(), one); };
  const auto project_view = [&](const auto& one) { return ProjectStatusView(overview, one); };
  Value view = Value::Object({{"store", View(call.database().name())},
                              {"now", View(overview.now)},
                              {"ok", Value::Bool(overview.ok())},
                              {"problems", Value::List(std::move(problems))},
                              {"replicas", ListView(overview.replicas, replica_view)},
                              {"projects", ListView(overview.projects, project_view)},
                              {"flowCount", Value::Number(std::ssize(overview.flows))},
                              {"problemCounts", std::move(counts)}});
  if (call.Flag("flows")) view.Set("flows", FlowStatusesView(overview.flows));
  return view;
}

struct ChangeFollower {
  std::shared_ptr<const engine::Metrics> metrics;
  std::optional<std::string> mark;
  int rounds = 0;

  StatusOr<bool> operator()(const Session& session, const EventSink& emit) {
    ASSIGN_OR_RETURN(const std::string current, store::ChangeMark(session.database));
    if (std::exchange(mark, current) != current) emit("change", Value::Map());
    if (rounds++ % kRoundsPerPulse != 0) return true;
    ASSIGN_OR_RETURN(const auto replicas, store::ListReplicas(session.database));
    const int64_t servers = std::ranges::count_if(replicas, &store::Replica::responsive);
    emit("pulse", Value::Object({{"now", View(session.database.Now())},
                                 {"servers", Value::Number(servers)},
                                 {"trouble", View(MessageOf(metrics->Readiness()))}}));
    return true;
  }
};

StatusOr<EventSource> HandleFollowChanges(const Call& call) {
  return EventSource(ChangeFollower{call.host.metrics});
}

StatusOr<Value> HandleGetMetrics(const Call& call) {
  if (!call.host.metrics) return Failure("only a server has metrics");
  ASSIGN_OR_RETURN(const std::string text,
                   WriteMetrics(call.session(), *call.host.metrics, call.Number("flows")));
  return Value::String(text);
}

}  // namespace

void AddStatusOperations(Table& table) {
  using enum Parameter::Type;
  table.shapes["Problem"] =
      "cause:text project:text flow:text? message:text times:[NamedTime] run:text? source:text? "
      "since:time? firstTick:time? lastTick:time? count:int";
  table.shapes["NamedTime"] = "text:text at:time";
  table.shapes["Replica"] =
      "name:text labels:{text} since:time stopping:flag skewMs:number projects:[text]?";
  table.shapes["ProjectStatus"] = "name:text version:int path:text leader:text?";
  table.shapes["Pause"] = "since:time until:time? reason:text?";
  table.shapes["AddedCounts"] = "count:int waiting:int hasMore:flag";
  table.shapes["FlowStatus"] =
      "project:text flow:text active:flag schedule:text? timezone:text? nextTick:time? "
      "lastSuccessAt:time? failures:int usualMs:number? running:int queued:int waitingFor:text? "
      "paused:Pause? added?:AddedCounts hasWebhook?:flag";
  table.shapes["Summary"] =
      "store:text now:time ok:flag problems:[Problem] problemCounts:{int} replicas:[Replica] "
      "projects:[ProjectStatus] flowCount:int flows?:[FlowStatus]";

  table.Add({.name = "getStatus",
             .summary = "Problems and servers",
             .role = Role::kViewer,
             .scope = Scope::kEachProject,
             .route = "GET status",
             .parameters = {{.name = "limit",
                             .type = kNumber,
                             .doc = "The most problems to list for each cause; 0 for all",
                             .fallback = "20",
                             .most = 10'000},
                            {"flows", kFlag, "Also every flow's state"}},
             .reply = "Summary",
             .answer = HandleGetStatus});
  table.Add({.name = "followChanges",
             .summary = "The event `change` when there is something new to ask for, and `pulse`",
             .scope = Scope::kCaller,
             .route = "GET events",
             .follow = HandleFollowChanges});
  // This server's counts are not kept apart by project.
  table.Add({.name = "getMetrics",
             .summary = "Metrics for Prometheus",
             .role = Role::kViewer,
             .scope = Scope::kAllProjects,
             .route = "GET /metrics",
             .parameters = {{.name = "flows",
                             .type = kNumber,
                             .doc = "How many flows get series of their own",
                             .fallback = "1000",
                             .most = 1'000'000}},
             .reply = "text",
             .answer = HandleGetMetrics});
}

}  // namespace cronwright::operations
