#include "store/users.h"

namespace cronwright::store {
namespace {

const std::string kSelectKeys =
    "SELECT id, user_name, digest, state, created_at, created_by FROM api_keys ";

ApiKey ReadKey(Row& row) {
  return {.id = row.Text(),
          .user = row.Text(),
          .digest = row.Text(),
          .state = static_cast<ApiKey::State>(row.Int()),
          .created_at = row.Instant(),
          .created_by = row.Text()};
}

Grant ReadGrant(Row& row) { return {row.Text(), row.Text(), row.SmallInt()}; }

}  // namespace

StatusOr<std::vector<Grant>> ListGrants(Database& database, std::string_view user) {
  const std::string select = "SELECT user_name, project, role FROM grants ";
  if (user.empty()) return database.List(select + "ORDER BY user_name, project", {}, ReadGrant);
  return database.List(select + "WHERE user_name = $1 ORDER BY project", {user}, ReadGrant);
}

Status SetGrant(Database& database, const Grant& grant) {
  return database.Run(
      "INSERT INTO grants VALUES ($1, $2, $3) ON CONFLICT (user_name, project) "
      "DO UPDATE SET role = $3",
      {grant.user, grant.project, grant.role});
}

Status RemoveGrant(Database& database, std::string_view user, std::string_view project) {
  return database.Run("DELETE FROM grants WHERE user_name = $1 AND project = $2", {user, project});
}

Status RemoveUser(Database& database, std::string_view user) {
  RETURN_IF_ERROR(database.Run("DELETE FROM grants WHERE user_name = $1", {user}));
  RETURN_IF_ERROR(database.Run("UPDATE api_keys SET state = $2 WHERE user_name = $1 AND state = $3",
                               {user, ApiKey::State::kUserRemoved, ApiKey::State::kValid}));
  const std::string nobody = fmt::format("{} (removed)", user);
  RETURN_IF_ERROR(database.Run("UPDATE secrets SET owner = $2 WHERE owner = $1", {user, nobody}));
  return database.Run("UPDATE private_stores SET owner = $2 WHERE owner = $1", {user, nobody});
}

Status AddKey(Database& database, const ApiKey& key) {
  return database.Run("INSERT INTO api_keys VALUES ($1, $2, $3, $4, $5, $6)",
                      {key.id, key.user, key.digest, key.state, key.created_at, key.created_by});
}

StatusOr<std::optional<ApiKey>> FindKey(Database& database, std::string_view id) {
  return database.Find(kSelectKeys + "WHERE id = $1", {id}, ReadKey);
}

StatusOr<std::vector<ApiKey>> ListValidKeys(Database& database) {
  return database.List(kSelectKeys + "WHERE state = $1 ORDER BY user_name, created_at",
                       {ApiKey::State::kValid}, ReadKey);
}

Status RevokeKey(Database& database, std::string_view id) {
  return database.Run("UPDATE api_keys SET state = $2 WHERE id = $1",
                      {id, ApiKey::State::kRevoked});
}

}  // namespace cronwright::store
