// What is deployed: projects, their versions, and the definitions of their flows.

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "expr/json.h"
#include "model/labels.h"
#include "model/webhook.h"
#include "operations/names.h"
#include "operations/projects/rollback.h"
#include "operations/projects/versions.h"
#include "operations/reports/flow_view.h"
#include "operations/reports/project_problems.h"
#include "operations/table/call.h"
#include "runner/masker.h"
#include "store/projects/survey.h"

namespace cronwright::operations {
namespace {

using FlowCounts = std::map<std::string, int64_t>;

StatusOr<FlowCounts> CountFlows(store::Store& database) {
  ASSIGN_OR_RETURN(const auto flows, store::ListFlowNames(database, store::FlowFilter::kAny));
  FlowCounts counts;
  for (const store::FlowName& flow : flows) ++counts[flow.project];
  return counts;
}

Value ProjectView(const Call& call, const store::StoredProject& project, FlowCounts& counts,
                  const std::vector<Problem>& problems) {
  std::vector<std::string> messages;
  std::vector<Value> views;
  for (const Problem& problem : problems) {
    if (problem.project != project.name) continue;
    views.push_back(ProblemView(problem, call.database().Now(), call.database().run_ids()));
    if (problem.cause == "rejected" || problem.cause == "error")
      messages.push_back(problem.message);
  }
  const bool fails_to_load =
      project.deployed && std::ranges::count(project.problems, ProjectProblem::Cause::kLoad,
                                             &ProjectProblem::cause) > 0;
  const int64_t wanted = project.rolled_back_from != 0 ? project.rolled_back_from : project.version;
  return Value::Object({{"name", View(project.name)},
                        {"version", Value::Number(project.version)},
                        {"path", View(project.path)},
                        {"deployed", Value::Bool(project.deployed)},
                        {"problem", View(Join(messages, "\n"))},
                        {"problems", Value::List(std::move(views))},
                        {"failedVersion", fails_to_load ? Value::Number(wanted) : Value()},
                        {"flows", Value::Number(counts[project.name])}});
}

Status HandleListProjects(const Call& call, const ItemSink& emit) {
  ASSIGN_OR_RETURN(const auto projects, store::ListProjects(call.database()));
  ASSIGN_OR_RETURN(FlowCounts counts, CountFlows(call.database()));
  ASSIGN_OR_RETURN(const auto problems, ListProjectProblems(call.session(), projects));
  for (const store::StoredProject& project : projects) {
    if (call.session().Allows(project.name)) emit(ProjectView(call, project, counts, problems));
  }
  return OkStatus();
}

StatusOr<Value> HandleGetProject(const Call& call) {
  ASSIGN_OR_RETURN(const auto project, ProjectNamed(call.session(), call.Text("project")));
  ASSIGN_OR_RETURN(const auto versions, store::ListDeployments(call.database(), project.name));
  ASSIGN_OR_RETURN(FlowCounts counts, CountFlows(call.database()));
  ASSIGN_OR_RETURN(const auto problems, ListProjectProblems(call.session(), {&project, 1}));
  Value view = ProjectView(call, project, counts, problems);
  view.Set("versions",
           ListView(versions, [&](const auto& one) { return VersionView(project, one); }));
  // The files are a server's for as long as one reloads them, whoever deployed last.
  ASSIGN_OR_RETURN(const auto replicas, store::ListReplicas(call.database()));
  const bool is_reloaded = IsReloaded(replicas, project.name);
  const store::Deployment& latest = versions.front();
  using enum store::Origin;
  view.Set("origin", View(NameOf(is_reloaded             ? kReloaded
                                 : latest.origin == kApi ? kApi
                                                         : kDeployed)));
  view.Set("source", Fields(VersionView(project, latest)).Get("source"));
  return view;
}

Value DurationView(std::optional<Duration> duration) {
  return duration ? View(WriteDuration(*duration)) : Value();
}

Value StepsView(const Steps& steps) {
  if (!steps) return Value::List({});
  return ListView(*steps, [](const Step& step) {
    return Value::Object({{"label", Value::String(step.label)},
                          {"timeout", DurationView(step.timeout)},
                          {"attempts", Value::Number(step.retry.attempts)}});
  });
}

Value FlowSettingsView(const Flow& flow) {
  constexpr std::array kOverlaps = {"allow", "skip", "queue", "replace"};
  const FlowPolicy& policy = *flow.policy;
  std::vector<std::string> alerts;
  for (const AlertChannel& channel : policy.alerts()) alerts.push_back(channel.flow);
  const bool is_never_slow = policy.finish_within == absl::InfiniteDuration();
  return Value::Object(
      {{"overlap", View(kOverlaps.at(static_cast<size_t>(policy.overlap)))},
       {"workers", Value::Number(policy.workers)},
       {"concurrencyGroup", View(policy.concurrency_group)},
       {"runsOn", policy.runs_on ? View(WriteLabels(*policy.runs_on)) : Value()},
       {"timeout", DurationView(flow.timeout)},
       {"attempts", Value::Number(policy.retry.attempts)},
       {"successWithin", DurationView(policy.success_within)},
       {"finishWithin", is_never_slow ? View("false") : DurationView(policy.finish_within)},
       {"alert", View(Join(alerts, ", "))}});
}

Value WebhookView(const Flow& flow) {
  const Webhook* webhook =
      flow.entries.empty() ? nullptr : flow.entries.back().source->webhook.get();
  if (!webhook) return {};
  return Value::Object({{"hmac", Value::Bool(!webhook->hmac_secret.empty())},
                        {"token", Value::Bool(!webhook->token_secret.empty())}});
}

// Those of a manual run. Their values are part of the source, and so only for admins.
Value ArgumentsView(const Call& call, const Project& project, const Flow& flow) {
  const Entry* entry = flow.FirstEntry();
  const Value& arguments = entry ? entry->source->arguments : flow.arguments;
  if (!arguments.is_map()) return Value::List({});
  const bool is_admin = call.session().actor.May(Role::kAdmin, project.name);
  const runner::Masker masker(project.credentials);
  return ListView(arguments.AsMap(), [&](const expr::MapEntry& one) {
    return Value::Object(
        {{"name", one.key},
         {"isText", Value::Bool(one.value.is_string())},
         {"value", is_admin ? View(masker.Mask(expr::ToText(one.value))) : Value()}});
  });
}

StatusOr<Value> HandleGetDefinition(const Call& call) {
  ASSIGN_OR_RETURN(const StoredFlow stored, FlowNamed(call.session(), call.Text("flow")));
  ASSIGN_OR_RETURN(const config::Loaded loaded,
                   LoadVersion(call.session(), stored.project, 0, call.host.load));
  const Flow* flow = loaded.project->FindFlow(stored.name);
  if (!flow) return absl::NotFoundError("the project's latest version no longer has this flow");
  const auto source = SourceOf(call.session(), *loaded.project, flow->name);
  const FlowNotes notes = flow->policy->notes ? *flow->policy->notes : FlowNotes();
  return Value::Object({{"description", View(notes.description)},
                        {"owner", View(notes.owner)},
                        {"steps", StepsView(flow->process)},
                        {"errorSteps", StepsView(flow->error)},
                        {"settings", FlowSettingsView(*flow)},
                        {"webhook", WebhookView(*flow)},
                        {"arguments", ArgumentsView(call, *loaded.project, *flow)},
                        {"source", source ? Value::Object({{"file", View(source->file)},
                                                           {"line", Value::Number(source->line)},
                                                           {"text", Value::String(source->text)}})
                                          : Value()}});
}

}  // namespace

void AddProjectOperations(Table& table) {
  table.shapes["Version"] =
      "version:int current:flag deployedAt:time deployedBy:text message:text? origin:text "
      "source:text? digest:text";
  table.shapes["Project"] =
      "name:text version:int path:text deployed:flag problem:text? problems:[Problem] "
      "failedVersion:int? flows:int versions?:[Version] "
      "origin?:text source?:text?";
  table.shapes["Step"] = "label:text timeout:text? attempts:int";
  table.shapes["Argument"] = "name:text isText:flag value:text?";
  table.shapes["Source"] = "file:text line:int text:text";
  table.shapes["FlowSettings"] =
      "overlap:text workers:int concurrencyGroup:text? runsOn:text? timeout:text? attempts:int "
      "successWithin:text? finishWithin:text? alert:text?";
  table.shapes["Webhook"] = "hmac:flag token:flag";
  table.shapes["Definition"] =
      "description:text? owner:text? steps:[Step] errorSteps:[Step] settings:FlowSettings "
      "webhook:Webhook? arguments:[Argument] source:Source?";

  table.Add({.name = "listProjects",
             .summary = "Projects, undeployed ones too",
             .role = Role::kViewer,
             .scope = Scope::kEachProject,
             .route = "GET projects",
             .reply = "Project",
             .list = HandleListProjects,
             .page_size = 200});
  table.Add({.name = "getProject",
             .summary = "One project, with the versions that are kept",
             .role = Role::kViewer,
             .scope = Scope::kKnownProject,
             .route = "GET projects/{project}",
             .parameters = {ProjectParameter()},
             .reply = "Project",
             .answer = HandleGetProject});
  table.Add({.name = "getDefinition",
             .summary = "Its steps and settings; for admins its source",
             .role = Role::kViewer,
             .scope = Scope::kFlow,
             .route = "GET flows/{project}/{flow}/definition",
             .parameters = {FlowParameter()},
             .reply = "Definition",
             .answer = HandleGetDefinition});
}

}  // namespace cronwright::operations
