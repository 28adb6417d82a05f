#include "operations/values.h"

#include "base/text.h"
#include "expr/json.h"
#include "operations/names.h"

namespace cronwright::operations {
namespace {

Status Complete(const Session& session, ValueKey& key, Role role) {
  if (key.project.empty()) {
    ASSIGN_OR_RETURN(auto projects, store::ListProjects(session.database));
    std::erase_if(projects, [](const store::StoredProject& project) { return !project.deployed; });
    if (projects.size() != 1) return Invalid("say which project, with --project");
    key.project = projects.front().name;
  }
  return session.Require(role, key.project);
}

}  // namespace

StatusOr<std::vector<store::StoredValue>> ListValues(const Session& session,
                                                     std::string_view project) {
  ASSIGN_OR_RETURN(auto values, store::ListValues(session.database, project));
  if (values.empty() && !project.empty()) RETURN_IF_ERROR(ProjectNamed(session, project).status());
  std::erase_if(values, [&](const store::StoredValue& value) {
    return !session.actor.May(Role::kAdmin, value.key.project);
  });
  return values;
}

StatusOr<std::string> GetValue(const Session& session, ValueKey key) {
  RETURN_IF_ERROR(Complete(session, key, Role::kAdmin));
  ASSIGN_OR_RETURN(auto json, store::ReadValue(session.database, key));
  if (json) return *std::move(json);
  ASSIGN_OR_RETURN(const auto values, ListValues(session, key.project));
  std::vector<std::string> keys;
  for (const store::StoredValue& value : values) {
    if (value.key.store == key.store) keys.push_back(value.key.key);
  }
  return Unknown("key", key.key, keys);
}

Status SetValue(const Session& session, ValueKey key, const std::optional<expr::Value>& value) {
  RETURN_IF_ERROR(Complete(session, key, Role::kAdmin));
  RETURN_IF_ERROR(value ? ProjectNamed(session, key.project).status()
                        : GetValue(session, key).status());
  return session.database.Transaction([&] {
    const auto json = value ? std::optional(expr::ToJson(*value)) : std::nullopt;
    RETURN_IF_ERROR(store::WriteValue(session.database, key, json, std::nullopt));
    return session.Audit(
        value ? "state set" : "state remove", key.project,
        fmt::format("{} in {}", expr::ToJson(expr::Value::String(key.key)), key.store));
  });
}

}  // namespace cronwright::operations
