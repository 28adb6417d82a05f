#pragma once

#include <map>
#include <string>

#include "model/record.h"
#include "store/db/database.h"
#include "store/store.h"

namespace cronwright::store {

/// A run that has no server cannot say so itself, so this adds that to what it waits for as it is
/// read. For the rows of one statement.
class UnservedRuns {
 public:
  /// What Read() takes, from the record `r`.
  static constexpr char kColumns[] =
      "r.replica, (SELECT name FROM replicas WHERE id = r.replica), CASE WHEN r.status = @running "
      "THEN (SELECT seen_at FROM replicas WHERE id = r.replica AND state <> @gone) END";

  explicit UnservedRuns(Store& store) : store_(store) {}

  /// Returns the name of the record's replica.
  std::string Read(Row& row, RunStatus status, RareText& waiting_for);

 private:
  Store& store_;
  /// From before the statement, which may be slow.
  const Time now_ = store_.Now();
  std::map<ReplicaId, bool> is_responsive_;
};

}  // namespace cronwright::store
