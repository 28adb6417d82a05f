#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "io/http/url.h"

namespace cronwright::io::http {

/// Header fields, kept as they go on the wire. Names match in any letter case.
class Headers {
 public:
  /// Refuses what could start another header or change where the message ends.
  Status Add(std::string_view name, std::string_view value);
  void AddTrusted(std::string_view name, std::string_view value);

  /// Each adds only what is not named here yet.
  void AddDefault(std::string_view name, std::string_view value);
  void AddDefaults(const Headers& defaults);

  /// The first value.
  std::optional<std::string_view> Find(std::string_view name) const;

  /// Calls `visit(name, value)` for each.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (std::string_view rest = lines_; !rest.empty();) {
      const size_t colon = rest.find(':');
      const size_t end = rest.find('\n', colon);
      visit(rest.substr(0, colon), rest.substr(colon + 2, end - colon - 3));
      rest.remove_prefix(end + 1);
    }
  }

  const std::string& lines() const { return lines_; }

 private:
  std::string lines_;
};

struct Request {
  std::string method = "GET";
  Url url;
  Headers headers;
  /// Sent as application/json, unless a header says otherwise.
  std::optional<std::string> body;

  /// Whether sending it twice does no more than sending it once.
  bool is_idempotent() const;

  /// `POST https://example.com/path`, for messages.
  std::string Describe() const;

  /// Appends all that comes before the body. A proxy gets the whole URL, and its own headers.
  void AppendHead(const Headers* for_proxy, std::string& out) const;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

/// `status 503: ` and the start of `body`, on one line.
std::string DescribeAnswer(int status, std::string_view body);

/// In capitals. Refuses what is not a method, and CONNECT.
StatusOr<std::string> ReadMethod(std::string_view text);

Status AnswerTooLarge(size_t max_bytes);

}  // namespace cronwright::io::http
