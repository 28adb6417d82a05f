#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cronwright::web {

struct Address {
  /// In lower case, and without the brackets of an IPv6 address. It may be empty.
  std::string host;
  std::optional<uint16_t> port;
};

/// Reads `host`, `host:port`, `[::1]:port` or `:port`.
std::optional<Address> SplitAddress(std::string_view text);

}  // namespace cronwright::web
