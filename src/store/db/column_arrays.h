#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/sql/connection.h"
#include "store/db/keyed_change.h"

// Rows for PostgreSQL as one array for each column. One statement then serves any number of them,
// and the server does not set up an expression for each cell.
namespace cronwright::store {

/// Whether the cells mean the same in an array's text, whichever types their columns have.
bool FitInArrays(std::span<const io::SqlValue> cells);

/// A query that gives the rows, with the types of `target`; see Database::Insert.
std::string SelectFromArrays(std::string_view target);

/// A statement that makes the change for each row of `cells`, and returns the keys that it changed.
std::string ChangeFromArrays(const KeyedChange& change, std::span<const io::SqlValue> cells,
                             size_t width);

/// Takes rows off the front of `cells`, which must fit, and returns the arguments for either.
std::vector<std::string> TakeArrays(std::span<const io::SqlValue>& cells, size_t width);

}  // namespace cronwright::store
