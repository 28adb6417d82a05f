#include "store/audit.h"

#include <limits>

namespace cronwright::store {

Status Audit(Database& database, const AuditEntry& entry) {
  ASSIGN_OR_RETURN(const int64_t id, database.NewIds("audit", 1));
  return database.Run("INSERT INTO audit VALUES ($1, $2, $3, $4, $5, $6)",
                      {id, database.Now(), entry.actor, entry.action, entry.project, entry.detail});
}

StatusOr<std::vector<AuditEntry>> ListAudit(Database& database, std::string_view project,
                                            int64_t limit) {
  return database.List(
      "SELECT at, actor, action, project, detail FROM audit WHERE project = $1 OR $1 = '' "
      "ORDER BY id DESC LIMIT $2",
      {project, limit > 0 ? limit : std::numeric_limits<int64_t>::max()}, [](Row& row) {
        return AuditEntry{row.Instant(), row.Text(), row.Text(), row.Text(), row.Text()};
      });
}

}  // namespace cronwright::store
