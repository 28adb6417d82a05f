#include "runner/memory_values.h"

namespace cronwright::runner {

StatusOr<std::optional<std::string>> MemoryValues::Read(const ValueKey& key) {
  const std::lock_guard lock(mutex_);
  const auto found = values_.find(key);
  if (found == values_.end()) return below_ ? below_->Read(key) : std::nullopt;
  return Now() < found->second.expires_at ? found->second.json : std::nullopt;
}

Status MemoryValues::Write(const ValueKey& key, const std::optional<std::string>& json,
                           std::optional<Duration> time_to_live) {
  const std::lock_guard lock(mutex_);
  if (json || below_) {
    values_[key] = {json, Now() + time_to_live.value_or(absl::InfiniteDuration())};
  } else {
    values_.erase(key);
  }
  return OkStatus();
}

}  // namespace cronwright::runner
