#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

namespace cronwright::store {

/// Brings the store to this release's format, and gives its id.
StatusOr<std::string> PrepareSchema(Database& database, Database::Mode mode);

StatusOr<std::vector<std::string>> ListTables(Database& database);

/// Facts about the store as a whole, by name.
StatusOr<std::optional<std::string>> ReadFact(Database& database, std::string_view name);
Status WriteFact(Database& database, std::string_view name, std::string_view value);

}  // namespace cronwright::store
