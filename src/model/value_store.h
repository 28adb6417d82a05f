#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "base/time.h"

namespace cronwright {

struct ValueKey {
  std::string project;
  std::string store;
  std::string key;

  auto operator<=>(const ValueKey&) const = default;
};

/// Durable values, as JSON text. Calls block, and any thread may make them.
class ValueStore {
 public:
  virtual ~ValueStore() = default;

  virtual StatusOr<std::optional<std::string>> Read(const ValueKey& key) = 0;

  /// Writing nothing deletes.
  virtual Status Write(const ValueKey& key, const std::optional<std::string>& json,
                       std::optional<Duration> time_to_live) = 0;
};

}  // namespace cronwright
