#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "operations/table/call.h"

namespace cronwright::operations {

/// A request over HTTP that waits for a shared commit.
struct QueuedCall {
  const Operation* operation = nullptr;
  std::string_view token;
  /// As Operation::ReadRequest returns it.
  const StatusOr<Value>* request = nullptr;
  std::function<void(const StatusOr<Value>&)> done;
  StatusOr<Value> reply = Value();
};

/// Says how to send one.
Status RequireToken(std::string_view token);

/// Sets each reply, unless a commit fails. The store is asked about each token, and about its right
/// to each flow, once for the group. Nothing is remembered beyond it, so a revoked key ends at
/// once.
Status AnswerTogether(store::Store& database, const Host& host,
                      std::span<QueuedCall* const> queued);

}  // namespace cronwright::operations
