#include "web/http.h"

#include <algorithm>
#include <map>

#include "expr/json.h"
#include "operations/unknown_name.h"

namespace cronwright::web {
namespace {

using expr::Value;

std::string_view CodeOf(int status) {
  static const std::map<int, std::string_view> kCodes = {
      {400, "invalid"},           {401, "unauthenticated"},    {403, "forbidden"},
      {404, "not-found"},         {405, "method-not-allowed"}, {409, "conflict"},
      {413, "too-large"},         {415, "not-json"},           {431, "too-large"},
      {429, "too-many-requests"}, {503, "unavailable"}};
  return kCodes.contains(status) ? kCodes.at(status) : "internal";
}

int HttpStatusOf(const Status& status, bool changes) {
  if (operations::IsUnknownName(status)) return 404;
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return changes ? 409 : 500;
  }
}

}  // namespace

const std::string* Request::FindHeader(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Pairs::value_type::first);
  return found == headers.end() ? nullptr : &found->second;
}

Response JsonResponse(const Value& value, int status) {
  constexpr size_t kUsualBytes = 400;
  Response response{.status = status, .content_type = "application/json"};
  response.body.reserve(kUsualBytes);
  expr::AppendJson(value, response.body);
  response.body += '\n';
  return response;
}

Response ErrorResponse(int status, std::string_view message, bool is_unknown_name) {
  Value error =
      Value::Object({{"code", Value::String(CodeOf(status))}, {"message", Value::String(message)}});
  if (is_unknown_name) error.Set("unknownName", Value::Bool(true));
  Response response = JsonResponse(Value::Object({{"error", error}}), status);
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

Response ErrorResponse(const Status& status, bool changes) {
  return ErrorResponse(HttpStatusOf(status, changes), MessageOf(status),
                       operations::IsUnknownName(status));
}

Status StatusOfError(const operations::Fields& error) {
  static const std::map<std::string_view, absl::StatusCode> kCodes = {
      {"invalid", absl::StatusCode::kInvalidArgument},
      {"too-large", absl::StatusCode::kInvalidArgument},
      {"unauthenticated", absl::StatusCode::kUnauthenticated},
      {"forbidden", absl::StatusCode::kPermissionDenied},
      {"not-found", absl::StatusCode::kNotFound},
      {"unavailable", absl::StatusCode::kUnavailable}};
  const std::string message = error.Text("message");
  if (error.Flag("unknownName")) return operations::UnknownName(message);
  const auto code = kCodes.find(error.Text("code"));
  return {code == kCodes.end() ? absl::StatusCode::kUnknown : code->second, message};
}

}  // namespace cronwright::web
