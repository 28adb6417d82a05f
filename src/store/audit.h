#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

namespace cronwright::store {

/// Who did what.
struct AuditEntry {
  Time at;
  std::string actor;
  std::string action;
  /// Empty for what concerns no one project.
  std::string project;
  std::string detail;
};

/// Call it in the transaction that does the deed. `at` is filled in.
Status Audit(Database& database, const AuditEntry& entry);

/// Newest first; of all projects if `project` is empty, and all of them if `limit` is zero.
StatusOr<std::vector<AuditEntry>> ListAudit(Database& database, std::string_view project,
                                            int64_t limit);

}  // namespace cronwright::store
