#include "io/http/message.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/terminal_text.h"
#include "base/utf8.h"

namespace cronwright::io::http {
namespace {

bool IsToken(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  });
}

void AppendField(std::string_view name, std::string_view value, std::string& out) {
  out.append(name).append(": ").append(value).append("\r\n");
}

}  // namespace

Status Headers::Add(std::string_view name, std::string_view value) {
  if (!IsToken(name)) return Invalid("\"{}\" cannot be a header's name", Abbreviate(name, 100));
  if (EqualsIgnoreCase(name, "Content-Length") || EqualsIgnoreCase(name, "Transfer-Encoding")) {
    return Invalid("the header {} follows from the body and cannot be set", name);
  }
  value = Trim(value);
  if (std::ranges::any_of(value, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; })) {
    return Invalid("the header {} holds a line break or another control character", name);
  }
  AddTrusted(name, value);
  return OkStatus();
}

void Headers::AddTrusted(std::string_view name, std::string_view value) {
  AppendField(name, value, lines_);
}

void Headers::Replace(std::string_view name, std::string_view value) {
  std::string lines;
  ForEach([&](std::string_view other, std::string_view its_value) {
    if (!IsNamed(other, name)) AppendField(other, its_value, lines);
  });
  AppendField(name, value, lines);
  lines_ = std::move(lines);
}

void Headers::ContinueLast(std::string_view more) {
  if (more.empty()) return;
  lines_.resize(lines_.size() - 2);
  lines_.append(lines_.ends_with(' ') ? "" : " ").append(more).append("\r\n");
}

void Headers::AddDefault(std::string_view name, std::string_view value) {
  if (!Find(name)) AddTrusted(name, value);
}

void Headers::AddDefaults(const Headers& defaults) {
  defaults.ForEach(
      [this](std::string_view name, std::string_view value) { AddDefault(name, value); });
}

std::optional<std::string_view> Headers::Find(std::string_view name) const {
  std::optional<std::string_view> found;
  ForEach([&](std::string_view candidate, std::string_view value) {
    if (!found && IsNamed(candidate, name)) found = value;
  });
  return found;
}

std::vector<std::string> Headers::Tokens(std::string_view name) const {
  std::vector<std::string> tokens;
  ForEach([&](std::string_view candidate, std::string_view value) {
    if (!IsNamed(candidate, name)) return;
    ForEachItem(value, [&](std::string_view item) { tokens.push_back(ToLower(item)); });
  });
  return tokens;
}

bool Request::is_idempotent() const {
  return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "PUT" ||
         method == "DELETE";
}

std::string Request::Describe() const {
  if (redirected_from.empty()) return method + " " + url.Describe();
  return fmt::format("{}: redirected to {}", redirected_from, url.origin->text);
}

void Request::AppendHead(const Headers* for_proxy, std::string& out) const {
  out.append(method).append(" ");
  if (for_proxy) out += url.origin->text;
  out.append(url.target).append(" HTTP/1.1\r\n");
  const auto add_default = [&](std::string_view name, std::string_view value) {
    if (!headers.Find(name)) AppendField(name, value, out);
  };
  add_default("Host", url.origin->authority());
  add_default("User-Agent", "cronwright");
  add_default("Accept", "*/*");
  // A range would be one of the packed bytes, which cannot be unpacked alone.
  add_default("Accept-Encoding", headers.Find("Range") ? "identity" : "gzip");
  if (body) add_default("Content-Type", "application/json");
  if (body || method == "POST" || method == "PUT" || method == "PATCH") {
    AppendField("Content-Length", std::to_string(body ? body->size() : 0), out);
  }
  if (for_proxy) out += for_proxy->lines();
  out.append(headers.lines()).append("\r\n");
}

std::optional<std::string_view> Response::redirect() const {
  if ((status < 301 || status > 303) && status != 307 && status != 308) return std::nullopt;
  const std::optional<std::string_view> location = headers.Find("Location");
  return location == "" ? std::nullopt : location;
}

std::string DescribeAnswer(int status, std::string_view body) {
  if (status / 100 == 3)
    return fmt::format("status {}, a redirect that cannot be followed", status);
  std::string start = ToValidUtf8(ToPlainText(Abbreviate(Trim(body), 500)));
  std::ranges::replace_if(start, absl::ascii_iscntrl, ' ');
  return fmt::format("status {}{}{}", status, start.empty() ? "" : ": ", start);
}

StatusOr<std::string> ReadMethod(std::string_view text) {
  std::string method = absl::AsciiStrToUpper(ToAbsl(text));
  if (IsToken(method) && method != "CONNECT") return method;
  return Invalid("\"{}\" is not a method such as GET or POST", Abbreviate(text, 100));
}

Status WithDoubt(const Status& failure) {
  return {failure.code(), fmt::format("{}; the request may have taken effect", MessageOf(failure))};
}

Status AnswerTooLarge(size_t max_bytes) {
  return Failure(
      "the answer is larger than {} bytes; raise `maxResponseBytes` on an http-client connector",
      max_bytes);
}

}  // namespace cronwright::io::http
