#include "web/address.h"

#include "base/text.h"

namespace cronwright::web {

std::optional<Address> SplitAddress(std::string_view text) {
  Address address;
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && text.back() != ']') {
    const std::optional<int64_t> port = ParseInt(text.substr(colon + 1));
    if (port < 0 || port > UINT16_MAX) return std::nullopt;
    address.port = *port;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (text.find_first_of(bracketed ? "[]/@* " : "[]/@* :") != std::string_view::npos) {
    return std::nullopt;
  }
  address.host = ToLower(text);
  return address;
}

}  // namespace cronwright::web
