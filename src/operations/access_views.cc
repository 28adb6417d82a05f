#include "operations/access_views.h"

#include "operations/views.h"

namespace cronwright::operations {

using expr::Value;

Value View(const Actor& user) {
  Value roles = Value::Map();
  for (const auto& [project, role] : user.roles) roles.Set(project, View(NameOf(role)));
  return Value::Object({{"name", View(user.name)}, {"roles", std::move(roles)}});
}

Value View(const store::ApiKey& key) {
  return Value::Object({{"id", View(key.id)},
                        {"user", View(key.user)},
                        {"createdAt", View(key.created_at)},
                        {"createdBy", View(key.created_by)}});
}

Value View(const store::StoredSecret& secret) {
  return Value::Object({{"project", View(secret.project)},
                        {"name", View(secret.name)},
                        {"owner", View(secret.owner)},
                        {"updatedAt", View(secret.updated_at)},
                        {"updatedBy", View(secret.updated_by)}});
}

Value View(const store::PrivateStore& store) {
  return Value::Object({{"project", View(store.project)},
                        {"store", View(store.store)},
                        {"owner", View(store.owner)}});
}

Value View(const store::AuditEntry& entry) {
  return Value::Object({{"at", View(entry.at)},
                        {"actor", View(entry.actor)},
                        {"action", View(entry.action)},
                        {"project", View(entry.project)},
                        {"detail", View(entry.detail)}});
}

}  // namespace cronwright::operations
