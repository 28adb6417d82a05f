#pragma once

#include "expr/value.h"
#include "operations/access.h"
#include "operations/secrets.h"

// Users, keys, secrets and the audit log as JSON. None shows a digest or a secret's value.
namespace cronwright::operations {

expr::Value View(const Actor& user);
expr::Value View(const store::ApiKey& key);
expr::Value View(const store::StoredSecret& secret);
expr::Value View(const store::PrivateStore& store);
expr::Value View(const store::AuditEntry& entry);

}  // namespace cronwright::operations
