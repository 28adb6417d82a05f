#include "operations/table/dispatch.h"

#include <algorithm>

#include "base/text.h"
#include "operations/names.h"

namespace cronwright::operations {
namespace {

StatusOr<std::string> OnlyProject(const Session& session) {
  ASSIGN_OR_RETURN(auto projects, store::ListProjects(session.database));
  std::erase_if(projects, [&](const store::StoredProject& project) {
    return !project.deployed || !session.actor.May(Role::kViewer, project.name);
  });
  if (projects.size() != 1) return Invalid("say which project, with --project");
  return projects.front().name;
}

Status RequireKnownProject(const Session& session, std::string_view project) {
  RETURN_IF_ERROR(ProjectNamed(session, project).status());
  return session.Require(project);
}

Status RequireFlow(Call& call) {
  const std::string name = call.Text("flow");
  if (!WholeProjectOf(name).empty()) {
    return RequireKnownProject(call.session(), WholeProjectOf(name));
  }
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(call.session(), name));
  // After a deploy, the same bare name could stand for another project's flow.
  call.Set("flow", View(flow.full_name()));
  return call.session().Require(flow.project);
}

Status HoldToKeyScope(const KeyScope& scope, Call& call) {
  const Operation& operation = call.operation;
  if (!scope.Has(operation.right)) {
    return absl::PermissionDeniedError(
        fmt::format("this API key may only {}, and see those runs", scope.InWords()));
  }
  if (scope.flow.empty() || !operation.FindParameter("flow")) return OkStatus();
  const std::string name = call.Text("flow");
  if (name.empty() || WholeProjectOf(name) == scope.project()) call.Set("flow", View(scope.flow));
  return RequireFlow(call);
}

Status RequireScope(Call& call) {
  const Session& session = call.session();
  const std::string project = call.Text("project");
  switch (call.operation.scope) {
    case Scope::kAllProjects:
      return session.Require(kAllProjects);
    case Scope::kProject:
    case Scope::kOnlyProject:
      return session.Require(project.empty() ? kAllProjects : project);
    case Scope::kKnownProject:
      if (project.empty() && call.operation.list) return OkStatus();
      return RequireKnownProject(session, project);
    case Scope::kEachProject:
      if (project.empty() || session.Allows(project)) return OkStatus();
      if (session.role == Role::kViewer) return RequireKnownProject(session, project);
      return session.Require(project);
    case Scope::kFlow:
      return RequireFlow(call);
    case Scope::kRun: {
      ASSIGN_OR_RETURN(const store::NamedRecord run, RunNamed(session, call.Text("run")));
      return session.Require(run.project);
    }
    case Scope::kCaller:
      break;
  }
  return OkStatus();
}

StatusOr<Value> AnswerWithPage(const Call& call) {
  const std::string& cursor = call.operation.cursor;
  const int64_t limit = call.Number("limit");
  const bool counts = cursor.empty() && !call.Text("after").empty();
  const int64_t skipped = counts ? ParseInt(call.Text("after")).value_or(-1) : 0;
  if (skipped < 0 || skipped > INT32_MAX) {
    return Invalid("after must be the `next` of an earlier page");
  }
  std::vector<Value> items;
  int64_t seen = 0;
  // One item beyond the page shows that there is a next one.
  RETURN_IF_ERROR(ListItems(call, skipped + limit + 1, [&](const Value& item) {
    if (++seen > skipped) items.push_back(item);
  }));
  std::string next;
  if (std::ssize(items) > limit) {
    items.pop_back();
    next = cursor.empty() ? std::to_string(skipped + limit) : Fields(items.back()).Text(cursor);
  }
  return PageView(Value::List(std::move(items)), next);
}

}  // namespace

void Call::Set(std::string_view name, Value value) {
  Value request = this->value();
  request.Set(name, std::move(value));
  Fields::operator=(Fields(std::move(request)));
}

StatusOr<Value> Done(const Status& status) {
  RETURN_IF_ERROR(status);
  return Value::Map();
}

Status Authorize(store::Store& database, const Actor& actor, Call& call) {
  const Operation& operation = call.operation;
  const Role role =
      call.Flag("dryRun") ? operation.dry_run_role.value_or(operation.role) : operation.role;
  call.session_if_any = std::make_shared<const Session>(Session{database, actor, role});
  const Session& session = call.session();
  if (actor.scope) RETURN_IF_ERROR(HoldToKeyScope(*actor.scope, call));
  if (operation.scope == Scope::kOnlyProject && call.Text("project").empty()) {
    ASSIGN_OR_RETURN(const std::string project, OnlyProject(session));
    call.Set("project", View(project));
  }
  return session.Allows(kAllProjects) ? OkStatus() : RequireScope(call);
}

StatusOr<Value> Answer(const Call& call) {
  const Operation& operation = call.operation;
  if (operation.follow) return Failure("{} is a stream", operation.name);
  if (operation.answer_together) {
    ASSIGN_OR_RETURN(Replies replies, operation.answer_together({&call, 1}));
    return std::move(replies.front());
  }
  StatusOr<Value> reply;
  const auto answer = [&] {
    return (reply = operation.list ? AnswerWithPage(call) : operation.answer(call)).status();
  };
  // A reply then shows one moment, and its many small queries do not each begin a transaction.
  RETURN_IF_ERROR(operation.reads_only() ? call.database().Snapshot(answer) : answer());
  return reply;
}

Status ListItems(Call call, int64_t limit, const ItemSink& emit) {
  if (!call.operation.list) return Failure("{} is no list", call.operation.name);
  call.Set("limit", Value::Number(limit));
  int64_t count = 0;
  return call.operation.list(call, [&](const Value& item) {
    if (limit == 0 || ++count <= limit) emit(item);
  });
}

}  // namespace cronwright::operations
