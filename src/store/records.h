#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/record.h"
#include "store/database.h"

// How a Record is kept in the table `runs`; for this module's own use.
namespace cronwright::store {

/// The columns that ReadRecord reads, of `runs` under the alias `r`.
extern const std::string kRecordColumns;

Record ReadRecord(Row& row);

/// Inserts the records that have no id, and gives them one. Changes the others only from the
/// status that their new one follows. Gives the positions of those that were refused: a second
/// claim of a tick, or a record that someone else changed first. Call it within a transaction.
StatusOr<std::vector<size_t>> WriteRecords(Database& database, std::span<Record* const> records);

}  // namespace cronwright::store
