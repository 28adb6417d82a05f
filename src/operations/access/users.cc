#include "operations/access/users.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/utf8.h"
#include "operations/names.h"
#include "operations/times.h"
#include "store/projects/projects.h"

namespace cronwright::operations {
namespace {

using store::ApiKey;

// A key is the prefix, its id, an underscore and its secret; the last and the id are in hex.
constexpr std::string_view kKeyPrefix = "cwk_";
constexpr size_t kIdSize = 12;
constexpr size_t kSecretSize = 48;
constexpr size_t kMaxUserNameSize = 64;

bool IsKeyId(std::string_view id) {
  return id.size() == kIdSize && std::ranges::all_of(id, absl::ascii_isxdigit);
}

Status CheckUserName(std::string_view name) {
  if (EqualsIgnoreCase(name, kSystemUser) || name.starts_with("os:")) {
    return Invalid("\"{}\" cannot be a user: ticks run as {}, and os:NAME is a Unix account", name,
                   kSystemUser);
  }
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._@+-").find(c) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= kMaxUserNameSize && std::ranges::all_of(name, allowed)) {
    return OkStatus();
  }
  return Invalid("a user's name has 1 to {} ASCII letters, digits or any of . _ @ + -",
                 kMaxUserNameSize);
}

Status NoSuchKey() { return absl::UnauthenticatedError("that is not an API key of this store"); }

StatusOr<ApiKey> KeyWithId(store::Store& database, std::string_view id) {
  if (!IsKeyId(id)) return NoSuchKey();
  ASSIGN_OR_RETURN(std::optional<ApiKey> key, store::FindKey(database, id));
  if (!key) return NoSuchKey();
  return *std::move(key);
}

// Should a check of the scope ever be missed, the key still has no other project and is no admin.
void Confine(Actor& actor, KeyScope scope) {
  decltype(actor.roles) roles;
  for (const auto& [project, role] : actor.roles) {
    const std::string_view where = scope.flow.empty() ? project : scope.project();
    if (project != where && project != kAllProjects) continue;
    Role& held = roles[std::string(where)];
    held = std::max(held, std::min(role, Role::kOperator));
  }
  actor.roles = std::move(roles);
  actor.scope = std::move(scope);
}

// As with roles, a project need not be deployed yet. In one that is, a wrong name is a typo.
StatusOr<std::string> FlowOfKey(const Session& session, const std::string& name) {
  const size_t slash = name.find('/');
  if (slash != std::string::npos) {
    const std::string project = name.substr(0, slash);
    RETURN_IF_ERROR(CheckProjectName(project));
    ASSIGN_OR_RETURN(const auto stored, store::FindProject(session.database, project));
    if (!WholeProjectOf(name).empty() && slash + 2 == name.size()) return name;
    if (!stored && CheckProjectName(name.substr(slash + 1)).ok()) return name;
  }
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(session, name));
  return flow.full_name();
}

Status ApplyLimits(const Session& session, const KeyLimits& limits, ApiKey& key) {
  if (limits.flow) {
    ASSIGN_OR_RETURN(key.flow, FlowOfKey(session, *limits.flow));
  }
  if (limits.flow || limits.may) {
    ASSIGN_OR_RETURN(key.rights, KeyScope::ReadRights(limits.may.value_or("trigger")));
  }
  if (!limits.expires) return OkStatus();
  if (limits.expires->empty()) return Invalid("expires is empty; give a time, or a duration");
  ASSIGN_OR_RETURN(key.expires_at, ReadTime(*limits.expires, absl::UTCTimeZone(), key.created_at,
                                            Leaning::kFuture));
  if (key.expires_at > key.created_at) return OkStatus();
  return Invalid("{} is in the past", WriteInstant(*key.expires_at));
}

Actor UserWith(std::string name, std::span<const store::Grant> grants) {
  Actor user{.name = std::move(name)};
  for (const store::Grant& grant : grants) user.roles[grant.project] = Role{grant.role};
  return user;
}

// Otherwise its first call, which may come at night, would be the first to tell.
Status CheckUserHasRights(const Session& session, const ApiKey& key) {
  if (key.rights == 0) return OkStatus();
  ASSIGN_OR_RETURN(const auto grants, store::ListGrants(session.database, key.user));
  const Actor user = UserWith(key.user, grants);
  const auto operates = [&](std::string_view project) {
    return user.May(Role::kOperator, project);
  };
  const std::string project(KeyScope{key.flow}.project());
  if (project.empty() ? std::ranges::any_of(grants, operates, &store::Grant::project)
                      : operates(project)) {
    return OkStatus();
  }
  return Invalid("a key can do no more than its user, and {} is no operator of {}", key.user,
                 project.empty() ? "any project" : project);
}

StatusOr<Actor> HolderOf(store::Store& database, const ApiKey& key) {
  if (key.state == ApiKey::State::kRevoked) {
    return absl::UnauthenticatedError(
        fmt::format("the API key {} of {} was revoked", key.id, key.user));
  }
  if (key.expires_at && *key.expires_at <= database.Now()) {
    return absl::UnauthenticatedError(fmt::format("the API key {} of {} expired at {}", key.id,
                                                  key.user, WriteInstant(*key.expires_at)));
  }
  ASSIGN_OR_RETURN(const auto grants, store::ListGrants(database, key.user));
  if (key.state == ApiKey::State::kUserRemoved || grants.empty()) {
    return absl::UnauthenticatedError(
        fmt::format("the API key {} belonged to {}, who was removed", key.id, key.user));
  }
  Actor actor = UserWith(key.user, grants);
  actor.expires_at = key.expires_at.value_or(absl::InfiniteFuture());
  if (key.rights != 0) Confine(actor, {key.flow, key.rights});
  return actor;
}

// In the audit log, what holds for all projects belongs to none.
std::string AuditScope(const std::string& project) {
  return project == kAllProjects ? "" : project;
}

}  // namespace

std::string KeyIdOf(std::string_view api_key) {
  if (!api_key.starts_with(kKeyPrefix)) return "";
  const std::string_view id = api_key.substr(kKeyPrefix.size(), kIdSize);
  return IsKeyId(id) ? std::string(id) : "";
}

StatusOr<Actor> Authenticate(store::Store& database, std::string_view api_key) {
  ASSIGN_OR_RETURN(const ApiKey key, KeyWithId(database, KeyIdOf(api_key)));
  // How long this takes can tell only of the digest, which does not lead back to the key.
  if (key.digest != Digest(api_key)) return NoSuchKey();
  return HolderOf(database, key);
}

StatusOr<Actor> ActorOfKey(store::Store& database, std::string_view key_id) {
  ASSIGN_OR_RETURN(const ApiKey key, KeyWithId(database, key_id));
  return HolderOf(database, key);
}

StatusOr<Role> ReadRole(std::string_view name) {
  std::vector<std::string> names;
  for (Role role : {Role::kViewer, Role::kOperator, Role::kAdmin}) {
    if (EqualsIgnoreCase(name, NameOf(role))) return role;
    names.emplace_back(NameOf(role));
  }
  return Invalid("unknown role \"{}\"; say {}", name, ListInWords(names, "or"));
}

Status CheckProjectName(std::string_view name) {
  const auto forbidden = [](char c) { return c == '/' || c == '*' || absl::ascii_iscntrl(c); };
  if (!name.empty() && IsValidUtf8(name) && std::ranges::none_of(name, forbidden)) {
    return OkStatus();
  }
  return Invalid("\"{}\" is not a project's name; give its service.name, not its path", name);
}

Status GrantRole(const Session& session, const std::string& user, Role role,
                 const std::vector<std::string>& projects) {
  RETURN_IF_ERROR(CheckUserName(user));
  return session.database.Transaction([&]() -> Status {
    for (const std::string& project : projects) {
      if (project != kAllProjects) RETURN_IF_ERROR(CheckProjectName(project));
      RETURN_IF_ERROR(session.Require(project));
      RETURN_IF_ERROR(store::SetGrant(session.database, {user, project, static_cast<int>(role)}));
      RETURN_IF_ERROR(session.Audit("user add", AuditScope(project),
                                    fmt::format("{} as {}", user, NameOf(role))));
    }
    return OkStatus();
  });
}

Status RevokeRoles(const Session& session, const std::string& user,
                   const std::vector<std::string>& projects) {
  return session.database.Transaction([&]() -> Status {
    for (const std::string& project : projects) {
      RETURN_IF_ERROR(session.Require(project));
      RETURN_IF_ERROR(RequireUser(session, user));
      ASSIGN_OR_RETURN(const auto grants, store::ListGrants(session.database, user));
      if (std::ranges::count(grants, project, &store::Grant::project) == 0) {
        return Invalid("{} was given no role for \"{}\"; see `cronwright user list`", user,
                       project);
      }
      if (grants.size() == 1) {
        return Invalid(
            "that is the last role of {0}; `cronwright user remove {0}` removes the user", user);
      }
      RETURN_IF_ERROR(store::RemoveGrant(session.database, user, project));
      RETURN_IF_ERROR(session.Audit("user remove", AuditScope(project), "the role of " + user));
    }
    return OkStatus();
  });
}

StatusOr<std::vector<Actor>> ListUsers(const Session& session) {
  ASSIGN_OR_RETURN(const auto grants, store::ListGrants(session.database, ""));
  std::vector<Actor> users;
  for (const store::Grant& grant : grants) {
    if (!session.Allows(grant.project)) continue;
    if (users.empty() || users.back().name != grant.user) users.push_back({.name = grant.user});
    users.back().roles[grant.project] = Role{grant.role};
  }
  return users;
}

Status RequireUser(const Session& session, std::string_view user) {
  RETURN_IF_ERROR(CheckUserName(user));
  ASSIGN_OR_RETURN(const auto grants, store::ListGrants(session.database, user));
  if (!grants.empty()) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Actor> users, ListUsers(session));
  std::vector<std::string> names;
  names.reserve(users.size());
  for (const Actor& one : users) names.push_back(one.name);
  return Unknown("user", user, names);
}

Status RemoveUser(const Session& session, const std::string& user) {
  return session.database.Transaction([&] {
    RETURN_IF_ERROR(RequireUser(session, user));
    RETURN_IF_ERROR(store::RemoveUser(session.database, user));
    RETURN_IF_ERROR(store::Revise(session.database, ""));
    return session.Audit("user remove", "", user);
  });
}

StatusOr<std::string> CreateKey(const Session& session, const std::string& user,
                                const KeyLimits& limits) {
  const std::string id = RandomHex(kIdSize / 2);
  std::string key = fmt::format("{}{}_{}", kKeyPrefix, id, RandomHex(kSecretSize / 2));
  ApiKey stored{.id = id,
                .user = user,
                .digest = Digest(key),
                .created_at = session.database.Now(),
                .created_by = session.actor.name};
  RETURN_IF_ERROR(ApplyLimits(session, limits, stored));
  std::string detail = fmt::format("{} for {}", id, user);
  if (stored.rights != 0) detail += ", to " + KeyScope{stored.flow, stored.rights}.InWords();
  if (stored.expires_at) detail += ", until " + WriteInstant(*stored.expires_at);
  RETURN_IF_ERROR(session.database.Transaction([&] {
    RETURN_IF_ERROR(RequireUser(session, user));
    RETURN_IF_ERROR(CheckUserHasRights(session, stored));
    RETURN_IF_ERROR(store::AddKey(session.database, stored));
    return session.Audit("key create", "", detail);
  }));
  return key;
}

StatusOr<std::vector<ApiKey>> ListKeys(const Session& session, std::string_view user) {
  const bool sees_all = session.actor.May(Role::kAdmin, kAllProjects);
  if (!user.empty() && user != session.actor.name) {
    RETURN_IF_ERROR(session.actor.Require(Role::kAdmin, kAllProjects));
    RETURN_IF_ERROR(RequireUser(session, user));
  }
  if (!sees_all) user = session.actor.name;
  ASSIGN_OR_RETURN(std::vector<ApiKey> keys, store::ListValidKeys(session.database));
  std::erase_if(keys, [&](const ApiKey& key) { return !user.empty() && key.user != user; });
  return keys;
}

StatusOr<ApiKey> RevokeKey(const Session& session, std::string_view key) {
  const std::string id = key.starts_with(kKeyPrefix) ? KeyIdOf(key) : std::string(key);
  ASSIGN_OR_RETURN(const std::vector<ApiKey> keys, ListKeys(session, ""));
  const auto found = std::ranges::find(keys, id, &ApiKey::id);
  if (found == keys.end()) return Unknown("key id", Abbreviate(id, kIdSize), {});
  RETURN_IF_ERROR(session.database.Transaction([&] {
    RETURN_IF_ERROR(store::RevokeKey(session.database, id));
    RETURN_IF_ERROR(store::Revise(session.database, ""));
    return session.Audit("key remove", "", fmt::format("{} of {}", id, found->user));
  }));
  return *found;
}

StatusOr<std::vector<store::AuditEntry>> ListAudit(const Session& session, std::string_view project,
                                                   int64_t limit) {
  ASSIGN_OR_RETURN(auto entries, store::ListAudit(session.database, project, limit));
  if (entries.empty() && !project.empty()) RETURN_IF_ERROR(ProjectNamed(session, project).status());
  return entries;
}

}  // namespace cronwright::operations
