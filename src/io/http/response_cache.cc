#include "io/http/response_cache.h"

namespace cronwright::io::http {

const Response* ResponseCache::Find(const std::string& key) {
  const auto now = std::chrono::steady_clock::now();
  while (!entries_.empty() && absl::FromChrono(now - entries_.front().added) >= lifetime_)
    DropOldest();
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

void ResponseCache::Add(std::string key, Response response) {
  if (Find(key)) return;
  entries_.push_back({std::move(key), std::move(response)});
  by_key_[entries_.back().key] = &entries_.back().response;
  if (entries_.size() > max_entries_) DropOldest();
}

void ResponseCache::DropOldest() {
  by_key_.erase(entries_.front().key);
  entries_.pop_front();
}

}  // namespace cronwright::io::http
