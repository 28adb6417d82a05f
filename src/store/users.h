#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

// Users and their API keys. A user exists for as long as they have a grant.
namespace cronwright::store {

struct Grant {
  std::string user;
  std::string project;
  int role = 0;
};

/// By user and project; of all users if `user` is empty.
StatusOr<std::vector<Grant>> ListGrants(Database& database, std::string_view user);
Status SetGrant(Database& database, const Grant& grant);
Status RemoveGrant(Database& database, std::string_view user, std::string_view project);

/// Ends the user's grants and keys. What they owned passes to a name that no user can have, so that
/// a namesake does not inherit it. Call it within a transaction.
Status RemoveUser(Database& database, std::string_view user);

struct ApiKey {
  /// A key that has ended is kept, to tell its holder why. The numbers are stored.
  enum class State { kValid = 0, kRevoked = 1, kUserRemoved = 2 };

  std::string id;
  std::string user;
  std::string digest;
  State state = State::kValid;
  Time created_at;
  std::string created_by;
};

Status AddKey(Database& database, const ApiKey& key);
StatusOr<std::optional<ApiKey>> FindKey(Database& database, std::string_view id);
/// By user, oldest first.
StatusOr<std::vector<ApiKey>> ListValidKeys(Database& database);
Status RevokeKey(Database& database, std::string_view id);

}  // namespace cronwright::store
