#include "io/http/proxy.h"

#include <algorithm>
#include <cstdlib>

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include "base/text.h"

namespace cronwright::io::http {
namespace {

std::string Setting(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (!value) value = std::getenv(absl::AsciiStrToUpper(name).c_str());
  return value ? value : "";
}

bool IsInRange(const std::string& host, const std::string& first, std::string_view length) {
  in_addr address{};
  in_addr network{};
  const int64_t bits = ParseInt(length).value_or(-1);
  return bits >= 0 && bits <= 32 && inet_pton(AF_INET, host.c_str(), &address) == 1 &&
         inet_pton(AF_INET, first.c_str(), &network) == 1 &&
         uint64_t{ntohl(address.s_addr ^ network.s_addr)} >> (32 - bits) == 0;
}

bool Matches(const Origin& origin, std::string_view entry) {
  if (entry == "*") return true;
  if (const size_t slash = entry.find('/'); slash != std::string_view::npos) {
    return IsInRange(origin.host, std::string(entry.substr(0, slash)), entry.substr(slash + 1));
  }
  const std::string port = ":" + std::to_string(origin.port);
  if (entry.ends_with(port)) entry.remove_suffix(port.size());
  entry.remove_prefix(std::min(entry.find_first_not_of("*.["), entry.size()));
  if (entry.ends_with(']')) entry.remove_suffix(1);
  const std::string domain = ToLower(entry);
  return !domain.empty() && (origin.host == domain || origin.host.ends_with("." + domain));
}

}  // namespace

bool BypassesProxy(const Origin& origin, std::string_view no_proxy) {
  const std::string list = fmt::format("localhost,127.0.0.0/8,::1,{}", no_proxy);
  return std::ranges::any_of(Split(list, ','),
                             [&](std::string_view entry) { return Matches(origin, Trim(entry)); });
}

StatusOr<std::shared_ptr<const Origin>> ProxyFor(const Origin& origin) {
  const std::string name = origin.is_tls ? "https_proxy" : "http_proxy";
  const std::string text = Setting(name);
  if (text.empty() || BypassesProxy(origin, Setting("no_proxy"))) return nullptr;
  const StatusOr<Url> url =
      Url::Parse(text.find("://") == std::string::npos ? "http://" + text : text);
  if (!url.ok() || url->origin->is_tls)
    return Failure("${} must be a URL such as http://proxy:3128", name);
  return url->origin;
}

}  // namespace cronwright::io::http
