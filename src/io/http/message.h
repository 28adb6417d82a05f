#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "io/http/url.h"

namespace cronwright::io {
class Charge;
}

namespace cronwright::io::http {

/// Whether two names of headers, or two tokens, are the same in any letter case.
inline bool IsNamed(std::string_view name, std::string_view wanted) {
  return name.size() == wanted.size() && EqualsIgnoreCase(name, wanted);
}

/// Calls `visit(item)` for each item of a header's comma-separated list.
template <typename Visit>
void ForEachItem(std::string_view list, Visit visit) {
  for (size_t end = 0; end != std::string_view::npos; list.remove_prefix(end + 1)) {
    end = list.find(',');
    if (const std::string_view item = Trim(list.substr(0, end)); !item.empty()) visit(item);
  }
}

/// Header fields, kept as they go on the wire. Names match in any letter case.
class Headers {
 public:
  /// Refuses what could start another header or change where the message ends.
  Status Add(std::string_view name, std::string_view value);
  void AddTrusted(std::string_view name, std::string_view value);

  /// Takes the place of all with that name. `value` is trusted.
  void Replace(std::string_view name, std::string_view value);
  /// Adds a folded line to the last value. Requires that there is one.
  void ContinueLast(std::string_view more);

  /// Each adds only what is not named here yet.
  void AddDefault(std::string_view name, std::string_view value);
  void AddDefaults(const Headers& defaults);

  /// The first value.
  std::optional<std::string_view> Find(std::string_view name) const;

  /// The items of all lists with that name, in lower case.
  std::vector<std::string> Tokens(std::string_view name) const;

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
  /// Once it has been redirected: what Describe returned before.
  std::string redirected_from;
  bool follows_redirects = true;

  /// Whether sending it twice does no more than sending it once.
  bool is_idempotent() const;

  /// `POST https://example.com/path`, for messages. Of a redirect's target it has only the origin,
  /// since the rest may be a signed URL.
  std::string Describe() const;

  /// Appends all that comes before the body. A proxy gets the whole URL, and its own headers.
  void AppendHead(const Headers* for_proxy, std::string& out) const;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
  /// Counts a large body against its project's memory.
  std::shared_ptr<Charge> memory;

  std::string_view content_type() const { return headers.Find("Content-Type").value_or(""); }

  /// Where it redirects to; nothing for a response that is not to be followed.
  std::optional<std::string_view> redirect() const;
};

/// `status 503: ` and the start of `body`, on one line. A redirect's body is left out, since it
/// repeats the target.
std::string DescribeAnswer(int status, std::string_view body);

/// In capitals. Refuses what is not a method, and CONNECT.
StatusOr<std::string> ReadMethod(std::string_view text);

/// For a request that is not idempotent. Whoever reads this has to decide whether to repeat it.
Status WithDoubt(const Status& failure);

Status AnswerTooLarge(size_t max_bytes);

}  // namespace cronwright::io::http
