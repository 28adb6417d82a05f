#include "web/request_parser.h"

#include <algorithm>

#include <boost/beast/http/error.hpp>
#include <boost/url/pct_string_view.hpp>

#include "base/text.h"

namespace cronwright::web {
namespace {

// Requires that its escapes are whole.
std::string Unescaped(std::string_view text, bool is_form) {
  if (text.find('%') == std::string_view::npos && !is_form) return std::string(text);
  boost::urls::encoding_opts options;
  options.space_as_plus = is_form;
  return boost::urls::pct_string_view(text).decode(options);
}

// Not by the grammar of URLs, since browsers leave characters such as | and [ as they are.
bool ReadTarget(std::string_view target, Request& request) {
  if (!target.starts_with('/') || !boost::urls::make_pct_string_view(target)) return false;
  const size_t mark = target.find('?');
  if (const std::string_view path = target.substr(1, mark - 1); !path.empty()) {
    const std::vector<std::string_view> segments = Split(path, '/');
    request.path.reserve(segments.size());
    for (const std::string_view segment : segments)
      request.path.push_back(Unescaped(segment, /*is_form=*/false));
  }
  if (mark == std::string_view::npos) return true;
  for (const std::string_view pair : Split(target.substr(mark + 1), '&')) {
    const size_t sign = std::min(pair.find('='), pair.size());
    if (sign == 0) continue;
    request.query.emplace_back(
        Unescaped(pair.substr(0, sign), /*is_form=*/true),
        Unescaped(pair.substr(std::min(sign + 1, pair.size())), /*is_form=*/true));
  }
  return true;
}

}  // namespace

RequestParser::RequestParser() {
  header_limit(kMaxHeaderBytes);
  body_limit(UINT64_MAX);
}

void RequestParser::on_request_impl(boost::beast::http::verb /*verb*/, Text method, Text target,
                                    int version, Error& error) {
  request_.method = method;
  version_ = version;
  if (!ReadTarget(target, request_)) error = boost::beast::http::error::bad_target;
}

void RequestParser::on_field_impl(boost::beast::http::field field, Text name, Text value,
                                  Error& /*error*/) {
  using enum boost::beast::http::field;
  // Trailers come after the checks of the headers.
  if (is_header_done()) return;
  const auto keep_first = [&](std::string& kept) {
    if (kept.empty()) kept = value;
  };
  if (field == host && ++hosts_ == 1) request_.host = value;
  if (field == origin) keep_first(request_.origin);
  if (field == authorization) keep_first(request_.authorization);
  if (field == content_type) keep_first(request_.content_type);
  has_transfer_encoding_ |= field == transfer_encoding;
  expects_continue_ |= field == expect && version_ >= 11 && EqualsIgnoreCase(value, "100-continue");
  if (request_.method == "POST") request_.headers.emplace_back(ToLower(name), value);
}

void RequestParser::on_header_impl(Error& error) {
  // Beast would take such a request as having no body, and its body as the next request.
  if (has_transfer_encoding_ && !chunked())
    error = boost::beast::http::error::bad_transfer_encoding;
  if (hosts_ > 1) error = boost::beast::http::error::bad_field;
}

void RequestParser::on_body_init_impl(const boost::optional<uint64_t>& size, Error& /*error*/) {
  request_.body.reserve(size.value_or(0));
}

size_t RequestParser::on_body_impl(Text part, Error& /*error*/) {
  request_.body += part;
  return part.size();
}

}  // namespace cronwright::web
