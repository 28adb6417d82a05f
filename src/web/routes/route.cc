#include "web/routes/route.h"

#include "base/text.h"
#include "base/utf8.h"
#include "expr/exact_json.h"
#include "expr/json.h"
#include "operations/table/table.h"

namespace cronwright::web {
namespace {

using expr::Value;

// In place of a value that is left out, or that comes with the other parameters.
constexpr char kLeftOut[] = "*";

StatusOr<Value> ReadJsonBody(const Request& request) {
  if (!request.query.empty()) return Invalid("this route takes its parameters in a JSON body");
  if (request.body.empty()) return Value::Map();
  StatusOr<Value> body = expr::FromJson(WithoutBom(request.body));
  if (!body.ok()) return Annotate(body.status(), "the body is not JSON");
  return body->is_map() ? body : Invalid("the body must be a JSON object");
}

StatusOr<Value> ReadQuery(const operations::Operation& operation, const Request& request) {
  Value given = Value::Map();
  for (const auto& [key, text] : request.query) {
    const operations::Parameter* parameter = operation.FindParameter(key);
    if (parameter && parameter->type == operations::Parameter::Type::kList) {
      // As OpenAPI has it, a list is its parameter repeated.
      std::vector<Value> items;
      if (const Value* earlier = given.Find(key)) {
        items.assign(earlier->AsList().begin(), earlier->AsList().end());
      }
      items.push_back(Value::String(text));
      given.Set(key, Value::List(std::move(items)));
    } else if (!given.Set(key, parameter ? parameter->FromText(text) : Value())) {
      return Invalid("{} is given twice", Abbreviate(key, 80));
    }
  }
  return given;
}

void WriteQuery(const operations::Operation& operation, const Value& given, Pairs& query) {
  for (const auto& [key, value] : given.AsMap()) {
    const operations::Parameter& parameter = *operation.FindParameter(key.AsString());
    if (value.is_null() && parameter.type != operations::Parameter::Type::kAny) continue;
    if (parameter.type == operations::Parameter::Type::kList) {
      for (const Value& item : value.AsList())
        query.emplace_back(parameter.name, expr::ToText(item));
    } else {
      query.emplace_back(parameter.name,
                         parameter.is_text() ? expr::ToText(value) : expr::ToJson(value));
    }
  }
}

// Whether it comes through proxies as it is, which resolve dots and may decode slashes.
bool FitsInPath(std::string_view text) {
  return !text.empty() && text != "." && text != ".." && text != kLeftOut &&
         text.find('/') == std::string_view::npos;
}

}  // namespace

Route::Route(const operations::Operation& operation) : operation_(&operation) {
  const std::string path = operation.path().substr(1);
  for (std::string_view segment : Split(path, '/')) segments_.emplace_back(segment);
}

bool Route::Matches(const std::vector<std::string>& path) const {
  if (path.size() != segments_.size()) return false;
  for (size_t i = 0; i < path.size(); ++i) {
    const bool fits = segments_[i].starts_with('{')
                          ? !path[i].empty() && operations::IsPlainText(path[i])
                          : segments_[i] == path[i];
    if (!fits) return false;
  }
  return true;
}

Status Route::ReadPath(const std::vector<std::string>& path, Value& given) const {
  for (size_t i = 0; i < path.size(); ++i) {
    const std::string_view segment = segments_[i];
    if (!segment.starts_with('{')) continue;
    std::string_view name = segment.substr(1, segment.size() - 2);
    const bool is_any_project = name == "project" && path[i] == operations::kAllProjects;
    Value value = Value::String(path[i]);
    if (name == "project" && i + 1 < path.size() && segments_[i + 1] == "{flow}") {
      name = "flow";
      ++i;
      value = Value::String(is_any_project ? path[i] : path[i - 1] + '/' + path[i]);
    } else if (is_any_project && !operation_->FindParameter(name)->required) {
      value = Value();
    }
    if (!given.Find(name)) {
      given.Set(name, std::move(value));
    } else if (!value.is_null() && value.AsString() != kLeftOut) {
      return Invalid("{} is given in the path already", name);
    }
  }
  return OkStatus();
}

StatusOr<Value> Route::ReadRequest(const Request& request) const {
  ASSIGN_OR_RETURN(Value given, operation_->takes_body() ? ReadJsonBody(request)
                                                         : ReadQuery(*operation_, request));
  for (const operations::Parameter& parameter : operation_->parameters) {
    const std::string* header =
        parameter.header.empty() ? nullptr : request.FindHeader(parameter.header);
    if (!header) continue;
    const Value* other = given.Find(parameter.name);
    if (other && !other->is_null() && *other != Value::String(*header)) {
      return Invalid("{} differs from the header {}", parameter.name, parameter.header);
    }
    given.Set(parameter.name, Value::String(*header));
  }
  RETURN_IF_ERROR(ReadPath(request.path, given));
  return given;
}

StatusOr<Request> Route::WriteRequest(const Value& given) const {
  ASSIGN_OR_RETURN(const Value with_fallbacks, operation_->ReadRequest(given, /*over_http=*/false));
  if (!expr::CheckJsonKeeps(given).ok()) return Invalid("a server takes only text that is UTF-8");
  Request request{.method = std::string(operation_->method()), .path = segments_};
  Value rest = given;
  for (size_t i = 0; i < segments_.size(); ++i) {
    if (!segments_[i].starts_with('{')) continue;
    const std::string name = segments_[i].substr(1, segments_[i].size() - 2);
    const Value* value = with_fallbacks.Find(name);
    const std::string text = value && !value->is_null() ? expr::ToText(*value) : "";
    request.path[i] = kLeftOut;
    std::string_view own = text;
    if (const size_t slash = text.find('/'); name == "flow" && slash != std::string::npos) {
      own = own.substr(slash + 1);
      if (!FitsInPath(text.substr(0, slash)) || !FitsInPath(own)) continue;
      request.path[i - 1] = text.substr(0, slash);
    }
    if (!FitsInPath(own)) continue;
    request.path[i] = own;
    rest.Erase(name);
  }
  if (!operation_->takes_body()) {
    WriteQuery(*operation_, rest, request.query);
    return request;
  }
  request.body = expr::ToJson(rest);
  if (request.body.size() <= operation_->max_body) return request;
  return Invalid("a server takes at most {} MiB in this request", operation_->max_body >> 20);
}

const std::vector<Route>& Routes() {
  static const std::vector<Route> kRoutes = [] {
    std::vector<Route> routes;
    for (const operations::Operation& operation : operations::TheTable().operations) {
      if (!operation.route.empty()) routes.emplace_back(operation);
    }
    return routes;
  }();
  return kRoutes;
}

}  // namespace cronwright::web
