#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "config/load.h"
#include "operations/client.h"
#include "operations/fields.h"
#include "operations/session.h"
#include "operations/table/parameters.h"
#include "operations/table/table.h"
#include "operations/views.h"

namespace cronwright::engine {
class Metrics;
}

// All that a file of operations needs to declare and handle them.
namespace cronwright::operations {

/// What operations need of the process around them.
struct Host {
  std::string store_address;
  config::LoadOptions load;
  /// Null outside a server.
  std::shared_ptr<const engine::Metrics> metrics;
};

/// A request that has been checked against its operation's parameters and role.
struct Call : Fields {
  const Session& session() const { return *session_if_any; }
  store::Store& database() const { return session().database; }
  /// Null, as the session is empty, only where Operation::store allows it.
  store::Store* database_if_any() const { return session_if_any ? &database() : nullptr; }

  bool is_over_http() const { return !token.empty(); }

  /// Sets a parameter.
  void Set(std::string_view name, Value value);

  const Operation& operation;
  const Host& host;
  Attachments& attachments;
  /// The API key or the session's token; empty on the command line.
  std::string_view token;
  /// The calls of one caller in a group share it.
  std::shared_ptr<const Session> session_if_any;
};

/// The reply of an operation that has nothing to say.
StatusOr<Value> Done(const Status& status);

}  // namespace cronwright::operations
