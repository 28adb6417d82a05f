#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "expr/value.h"
#include "operations/access/key_scope.h"
#include "operations/role.h"

namespace cronwright::operations {

struct Call;
struct Session;

struct Parameter {
  /// kTime and kDuration are texts. A number is always whole.
  enum class Type { kText, kTime, kDuration, kNumber, kFlag, kMap, kList, kAny };

  std::string name;
  Type type = Type::kText;
  std::string doc;
  /// On the command line: `FLOW`, `--force` or `-n,--limit N`. Empty if it has no option.
  std::string option;
  bool required = false;
  /// As JSON, or for a text as it is; empty for none.
  std::string fallback;
  /// The bounds of a number.
  int64_t least = 0;
  int64_t most = 0;
  /// A lower bound than `most` for requests over HTTP, whose cost the server bears.
  std::optional<int64_t> most_over_http;
  /// The values that a shell offers, with spaces between them.
  std::string choices;
  /// In lower case, a header that may carry it in a POST. Empty for none.
  std::string header;

  bool is_text() const { return type <= Type::kDuration; }

  /// Reads a query's value or the fallback. What cannot be read stays a text.
  expr::Value FromText(std::string_view text) const;
};

/// Where the caller must hold an operation's role. A project that they may not view is unknown to
/// them wherever a name has to be resolved.
enum class Scope {
  kAllProjects,
  /// In `project`, which need not be deployed. Without it, in all projects.
  kProject,
  /// In `project`, which is or was deployed. A list may go without, as in kEachProject.
  kKnownProject,
  /// In `project`, which defaults to the only one that is deployed.
  kOnlyProject,
  /// In `project` if it is given. The reply holds only projects in which the caller has the role.
  kEachProject,
  /// In the project of `flow`: `project/flow`, `project/*` or a bare name.
  kFlow,
  /// In the project of `run`.
  kRun,
  /// Nowhere: it concerns the caller, or nobody.
  kCaller,
};

/// What a command does when there is no store yet.
enum class StoreUse {
  kRequires,
  /// A dry run creates none, and goes without a session.
  kCreates,
  /// Goes without a session.
  kOptional,
  /// As kRequires and kCreates, and these two bring an older format up to date.
  kUpgrades,
  kCreatesOrUpgrades,
};

using Replies = std::vector<StatusOr<expr::Value>>;
using ItemSink = std::function<void(const expr::Value& item)>;
using EventSink = std::function<void(std::string_view name, const expr::Value& data)>;

/// Emits the events that there are now, and returns whether more may come. It gets the caller's
/// session afresh each time, so a stream ends with its key.
using EventSource = std::function<StatusOr<bool>(const Session&, const EventSink&)>;

/// The one declaration of an operation. Its checks, its route, its command's options, its part of
/// OpenAPI and the page's types all come from it.
struct Operation {
  std::string name;
  std::string summary;
  Role role = Role::kAdmin;
  Scope scope = Scope::kAllProjects;
  /// A lower role that is enough with the parameter `dryRun`.
  std::optional<Role> dry_run_role;
  /// A method and a path, which is relative to /api/v1/. Empty if it is local by nature.
  ///
  /// `{name}` is a parameter; the others go in the query for GET and DELETE, and otherwise in a
  /// JSON body. `{project}/{flow}` together are the parameter `flow`. As the project, `*` leaves
  /// out what is not required.
  std::string route;
  std::vector<Parameter> parameters;
  /// The reply's shape, in the notation of shape.h. For a list, that of an item. The shape `text`
  /// is sent as plain text.
  std::string reply;

  /// Exactly one of these four is set.
  StatusOr<expr::Value> (*answer)(const Call&) = nullptr;
  /// Emits at least the first `limit` items, or all for zero. The table adds the paging.
  Status (*list)(const Call&, const ItemSink&) = nullptr;
  StatusOr<EventSource> (*follow)(const Call&) = nullptr;
  /// For writes to a flow that come in floods. It gets the calls of any number of callers, all on
  /// one connection, and answers each with one commit for all. A failure is that of the commit.
  StatusOr<Replies> (*answer_together)(std::span<const Call>) = nullptr;

  int64_t page_size = 100;
  /// The field of an item that `list` can go on `after`. Without one, pages count items.
  std::string cursor;
  StoreUse store = StoreUse::kRequires;
  size_t max_body = size_t{1} << 20;
  /// Whether a sign-in link's token will do, which nothing else takes.
  bool takes_link = false;
  /// What a scoped key needs, besides its user's role. The table holds such a key to its flow in
  /// the parameters `flow` and `run`, and fills in a `flow` that is left out.
  Right right = Right::kNever;

  std::string_view method() const { return std::string_view(route).substr(0, route.find(' ')); }
  /// From the root.
  std::string path() const;
  bool reads_only() const { return method() == "GET"; }
  bool takes_body() const { return method() == "POST" || method() == "PUT"; }
  bool IsInPath(const Parameter& parameter) const;
  const Parameter* FindParameter(std::string_view name) const;

  /// The shape of the whole reply, which for a list is a page.
  std::string reply_shape() const;

  /// Checks a map against the parameters, and fills in their fallbacks.
  StatusOr<expr::Value> ReadRequest(expr::Value given, bool over_http) const;
};

/// Whether this is UTF-8 without NUL, as all texts in a request over HTTP must be.
bool IsPlainText(std::string_view text);

}  // namespace cronwright::operations
