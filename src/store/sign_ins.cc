#include "store/sign_ins.h"

namespace cronwright::store {

Status AddSignIn(Database& database, const SignIn& sign_in) {
  return database.Transaction([&] {
    RETURN_IF_ERROR(database.Run("DELETE FROM sign_ins WHERE expires_at <= $1", {database.Now()}));
    return database.Run(
        "INSERT INTO sign_ins VALUES ($1, $2, $3, $4, $5)",
        {sign_in.digest, sign_in.is_link, sign_in.owner, sign_in.key_id, sign_in.expires_at});
  });
}

StatusOr<std::optional<SignIn>> FindSignIn(Database& database, std::string_view digest) {
  return database.Find(
      "SELECT digest, is_link, owner, key_id, expires_at FROM sign_ins "
      "WHERE digest = $1 AND expires_at > $2",
      {digest, database.Now()}, [](Row& row) {
        return SignIn{row.Text(), row.Flag(), row.Text(), row.Text(), row.Instant()};
      });
}

StatusOr<int64_t> RemoveSignIns(Database& database, std::string_view digest) {
  return database.Execute("DELETE FROM sign_ins WHERE digest = $1 OR $1 = ''", {digest});
}

Status SetWebAddress(Database& database, std::string_view replica, std::string_view url) {
  return database.Transaction([&] {
    // A server sets its address just before it becomes a replica, so only the gone are removed.
    RETURN_IF_ERROR(
        database.Run("DELETE FROM web_addresses WHERE replica = $1 OR replica IN "
                     "(SELECT name FROM replicas GROUP BY name HAVING MAX(state) = 0)",
                     {replica}));
    return database.Run("INSERT INTO web_addresses VALUES ($1, $2)", {replica, url});
  });
}

StatusOr<std::optional<std::string>> FindWebAddress(Database& database, std::string_view replica) {
  return database.Find("SELECT url FROM web_addresses WHERE replica = $1", {replica}, &Row::Text);
}

}  // namespace cronwright::store
