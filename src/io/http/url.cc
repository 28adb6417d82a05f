#include "io/http/url.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::io::http {
namespace {

namespace urls = boost::urls;

// Unlike urls::encode, this keeps the escapes that are there.
void AppendTarget(std::string_view text, std::string& out) {
  static constexpr auto kAllowed = urls::pchars + urls::grammar::lut_chars("/?");
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           absl::ascii_isxdigit(text[i + 1]) && absl::ascii_isxdigit(text[i + 2]);
    if (is_escape || kAllowed(text[i])) {
      out += text[i];
    } else {
      out += EscapeComponent(text.substr(i, 1));
    }
  }
}

// Where the `//` before a host ends; 0 if `text` names no host.
size_t StartOfAuthority(std::string_view text) {
  const size_t slash = text.find_first_of("/?");
  if (slash == std::string_view::npos || text.substr(slash, 2) != "//") return 0;
  return slash == 0 || text[slash - 1] == ':' ? slash + 2 : 0;
}

std::string EscapeReference(std::string_view text) {
  text = Trim(text.substr(0, text.find('#')));
  const size_t authority = StartOfAuthority(text);
  const size_t target = authority ? std::min(text.find_first_of("/?", authority), text.size()) : 0;
  std::string escaped(text.substr(0, target));
  AppendTarget(text.substr(target), escaped);
  return escaped;
}

Status NotAUrl(std::string_view text, std::string_view why) {
  // What comes before an `@` may be a password.
  const size_t at = text.rfind('@');
  const std::string shown(at == std::string_view::npos ? text : text.substr(at));
  return Invalid("\"{}\" {}", Abbreviate(shown, 200), why);
}

StatusOr<Url> FromParts(const urls::url_view_base& parts) {
  const std::string_view text = parts.buffer();
  Origin origin{.is_tls = parts.scheme_id() == urls::scheme::https,
                .host = ToLower(parts.host_address())};
  if (!origin.is_tls && parts.scheme_id() != urls::scheme::http) {
    return NotAUrl(text, "does not start with http:// or https://");
  }
  if (origin.host.empty() || !std::ranges::all_of(origin.host, absl::ascii_isgraph)) {
    return NotAUrl(text, "has no valid host");
  }
  const int usual_port = origin.is_tls ? 443 : 80;
  const int64_t port = parts.port().empty() ? usual_port : ParseInt(parts.port()).value_or(0);
  if (port < 1 || port > 65535) return NotAUrl(text, "has no valid port");
  origin.port = port;
  origin.text =
      (origin.is_tls ? "https://" : "http://") + ToLower(std::string(parts.encoded_host()));
  if (port != usual_port) origin.text += ":" + std::to_string(port);
  if (parts.has_userinfo())
    origin.authorization = BasicAuthorization(parts.user(), parts.password());

  std::string target(parts.encoded_path());
  if (target.empty()) target = "/";
  if (parts.has_query()) target += "?" + std::string(parts.encoded_query());
  return Url{std::make_shared<const Origin>(std::move(origin)), std::move(target)};
}

// The query comes without its question mark.
std::pair<std::string_view, std::string_view> SplitQuery(std::string_view target) {
  const size_t mark = target.find('?');
  if (mark == std::string_view::npos) return {target, {}};
  return {target.substr(0, mark), target.substr(mark + 1)};
}

void StartParameter(std::string& target) {
  target += target.find('?') == std::string::npos ? '?' : '&';
}

}  // namespace

StatusOr<Url> Url::Parse(std::string_view text) {
  const std::string escaped = EscapeReference(text);
  const auto parts = urls::parse_uri_reference(escaped);
  if (!parts) return NotAUrl(text, "is not a URL such as https://example.com/path");
  return FromParts(*parts);
}

StatusOr<Url> Url::Resolve(std::string_view location) const {
  const std::string escaped = EscapeReference(location);
  const auto reference = urls::parse_uri_reference(escaped);
  urls::url resolved(text());
  if (!reference || !resolved.resolve(*reference)) return NotAUrl(location, "is not a URL");
  return FromParts(resolved);
}

Url Url::Extend(std::string_view path) const {
  auto [own_path, own_query] = SplitQuery(target);
  const auto [new_path, new_query] = SplitQuery(path);
  if (!new_path.empty() && own_path.ends_with('/')) own_path.remove_suffix(1);
  Url extended{origin, std::string(own_path)};
  extended.target += new_path;
  for (const std::string_view query : {own_query, new_query}) {
    if (query.empty()) continue;
    StartParameter(extended.target);
    extended.target += query;
  }
  return extended;
}

void Url::AddQuery(std::string_view name, std::string_view value) {
  StartParameter(target);
  target += EscapeComponent(name);
  target += '=';
  target += EscapeComponent(value);
}

StatusOr<std::string> EscapePath(std::string_view path) {
  if (StartOfAuthority(path) != 0) return NotAUrl(path, "names a host; give a whole URL as `url`");
  std::string escaped = path.empty() || path[0] == '/' || path[0] == '?' ? "" : "/";
  AppendTarget(path, escaped);
  return escaped;
}

Status CheckConfined(std::string_view path, std::string_view prefix) {
  path = SplitQuery(path).first;
  // Servers differ: some decode first, take a backslash for a slash, or drop `;parameters`.
  std::string decoded = urls::pct_string_view(path).decode();
  std::ranges::replace(decoded, '\\', '/');
  for (const std::string_view segment : Split(decoded, '/')) {
    if (segment.substr(0, segment.find(';')) == "..")
      return Failure("the path {} holds `..`", path);
  }
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/')) {
    return OkStatus();
  }
  return Failure("the path {} is not under `pathPrefix` {}", path, prefix);
}

std::string EscapeComponent(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string BasicAuthorization(std::string_view username, std::string_view password) {
  return "Basic " + absl::Base64Escape(fmt::format("{}:{}", username, password));
}

}  // namespace cronwright::io::http
