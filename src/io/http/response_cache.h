#pragma once

#include <chrono>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/time.h"
#include "io/http/message.h"

namespace cronwright::io::http {

/// Keeps responses for a fixed time. When it is full, the oldest goes.
class ResponseCache {
 public:
  ResponseCache(size_t max_entries, Duration lifetime)
      : max_entries_(max_entries), lifetime_(lifetime) {}

  /// Null if there is none. Valid until the next call.
  const Response* Find(const std::string& key);
  void Add(std::string key, Response response);

 private:
  struct Entry {
    std::string key;
    Response response;
    std::chrono::steady_clock::time_point added = std::chrono::steady_clock::now();
  };

  void DropOldest();

  size_t max_entries_;
  Duration lifetime_;
  std::list<Entry> entries_;  // oldest first
  std::unordered_map<std::string_view, const Response*> by_key_;
};

}  // namespace cronwright::io::http
