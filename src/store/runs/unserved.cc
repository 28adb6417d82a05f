#include "store/runs/unserved.h"

#include <optional>

#include <fmt/format.h>

#include "store/cluster/replicas.h"

namespace cronwright::store {

std::string UnservedRuns::Read(Row& row, RunStatus status, RareText& waiting_for) {
  const ReplicaId replica = row.Int();
  std::string name = row.Text();
  std::optional<Time> seen_at;
  row.Into(seen_at);
  if (status != RunStatus::kRunning) return name;
  const auto [is_responsive, is_new] = is_responsive_.try_emplace(replica);
  if (is_new) is_responsive->second = seen_at && IsResponsive(store_, replica, *seen_at, now_);
  if (is_responsive->second) return name;
  waiting_for = fmt::format(
      "{}{}a server ({} {})", waiting_for.str(), waiting_for.empty() ? "" : ", and for ",
      name.empty() ? "its own" : name, store_.lease() ? "is gone or silent" : "is gone");
  return name;
}

}  // namespace cronwright::store
