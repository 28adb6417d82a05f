#pragma once

#include <map>
#include <mutex>

#include "model/value_store.h"

namespace cronwright::runner {

/// Values in memory: the volatile ones, or a test run's writes over the durable ones in `below`.
class MemoryValues : public ValueStore {
 public:
  explicit MemoryValues(ValueStore* below = nullptr) : below_(below) {}

  StatusOr<std::optional<std::string>> Read(const ValueKey& key) override;
  Status Write(const ValueKey& key, const std::optional<std::string>& json,
               std::optional<Duration> time_to_live) override;

 private:
  struct Held {
    std::optional<std::string> json;
    Time expires_at;
  };

  ValueStore* const below_;
  std::mutex mutex_;
  std::map<ValueKey, Held> values_;
};

}  // namespace cronwright::runner
