#pragma once

#include <string>
#include <vector>

#include "expr/value.h"
#include "operations/table/operation.h"
#include "web/http.h"

namespace cronwright::web {

/// An operation as HTTP reaches it; see Operation::route.
class Route {
 public:
  explicit Route(const operations::Operation& operation);

  const operations::Operation& operation() const { return *operation_; }

  bool Matches(const std::vector<std::string>& path) const;

  /// The operation's request, from the path, the query and the body of one that matches.
  StatusOr<expr::Value> ReadRequest(const Request& request) const;
  /// The inverse, for a client. It fills in the method, the path, the query and the body.
  StatusOr<Request> WriteRequest(const expr::Value& given) const;

 private:
  Status ReadPath(const std::vector<std::string>& path, expr::Value& given) const;

  const operations::Operation* operation_;
  std::vector<std::string> segments_;
};

/// One for each operation of the table that has a route.
const std::vector<Route>& Routes();

}  // namespace cronwright::web
