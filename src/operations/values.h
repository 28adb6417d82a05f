#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.h"
#include "operations/session.h"
#include "store/values.h"

// The values that flows have stored, for people.
namespace cronwright::operations {

/// Of one project, or of all if `project` is empty.
StatusOr<std::vector<store::StoredValue>> ListValues(const Session& session,
                                                     std::string_view project);

/// These take a key with no project where only one is deployed. The value is JSON.
StatusOr<std::string> GetValue(const Session& session, ValueKey key);
/// Setting nothing removes.
Status SetValue(const Session& session, ValueKey key, const std::optional<expr::Value>& value);

}  // namespace cronwright::operations
