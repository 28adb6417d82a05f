#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "expr/value.h"
#include "operations/fields.h"

namespace cronwright::web {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  /// The path's segments and the query, decoded.
  std::vector<std::string> path;
  Pairs query;
  /// These four headers are empty if they were not sent.
  std::string host;
  std::string origin;
  std::string authorization;
  std::string content_type;
  std::string body;
  /// Of a POST, all of them, with names in lower case.
  Pairs headers;

  /// Null if it was not sent.
  const std::string* FindHeader(std::string_view name) const;
};

struct Response {
  int status = 200;
  /// A literal.
  std::string_view content_type;
  std::string body;
  Pairs headers;
  /// Makes it a stream. It is called again and again on some worker, appends what there is to send,
  /// and returns whether to go on.
  std::function<bool(std::string&)> more;
};

class Responder {
 public:
  /// Call it once, on any thread.
  virtual void Respond(Response response) = 0;

 protected:
  ~Responder() = default;
};

/// Begins to handle a request. The request and the deferral itself last until it has responded.
using Deferral = std::function<void(const Request&, Responder&)>;

/// Its calls may block, and come from several threads at once.
class Handler {
 public:
  virtual ~Handler() = default;

  /// Before a body is read: the size that it may have, or else the refusal.
  virtual std::variant<size_t, Response> Admit(const Request& request) = 0;
  virtual Response Handle(const Request& request) = 0;

  /// Whether Handle will not block, and so need not wait behind calls that do.
  virtual bool IsQuick(const Request& request) const = 0;

  /// Before a body is read, and without blocking: what takes the place of Handle for a request that
  /// waits for a shared commit, and so should hold no thread. Empty for the others. A small body
  /// then needs no Admit.
  virtual Deferral Defer(const Request& request) = 0;
};

Response JsonResponse(const expr::Value& value, int status = 200);

/// The one shape of errors: `{"error": {"code", "message"}}`.
Response ErrorResponse(int status, std::string_view message, bool is_unknown_name = false);

/// For an operation that failed. One that `changes` things and merely did not work is a conflict.
Response ErrorResponse(const Status& status, bool changes = false);
/// The inverse, from the `error` of a reply.
Status StatusOfError(const operations::Fields& error);

}  // namespace cronwright::web
