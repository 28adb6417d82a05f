#include "operations/table/operation.h"

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/utf8.h"
#include "expr/json.h"
#include "operations/views.h"

namespace cronwright::operations {
namespace {

Status CheckType(const Parameter& parameter, const Value& value, bool over_http) {
  using enum Parameter::Type;
  const auto expect = [&](bool holds, std::string_view what) {
    return holds ? OkStatus() : Invalid("{} must be {}", parameter.name, what);
  };
  if (parameter.is_text()) {
    // A file's name on the command line may be any bytes.
    RETURN_IF_ERROR(
        expect(value.is_string() && (!over_http || IsPlainText(value.AsString())), "a text"));
  }
  const int64_t most =
      over_http ? parameter.most_over_http.value_or(parameter.most) : parameter.most;
  switch (parameter.type) {
    case kDuration:
      return Annotate(ReadDuration(value.AsString()).status(), parameter.name);
    case kNumber:
      return expect(value.ToInt() >= parameter.least && value.ToInt() <= most,
                    fmt::format("a whole number from {} to {}", parameter.least, most));
    case kFlag:
      return expect(value.is_bool(), "true or false");
    case kMap:
      return expect(value.is_map(), "an object");
    case kList:
      return expect(value.is_list(), "an array");
    default:
      return OkStatus();
  }
}

Status UnknownParameter(const Operation& operation, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(operation.parameters.size());
  for (const Parameter& parameter : operation.parameters) names.push_back(parameter.name);
  const std::string shown = Abbreviate(name, 80);
  // An option of the command line may have another name than its parameter.
  const auto by_option = std::ranges::find_if(operation.parameters, [&](const Parameter& one) {
    return one.option.starts_with("--" + shown + " ");
  });
  const std::string hint = by_option == operation.parameters.end()
                               ? DidYouMean(shown, names)
                               : fmt::format("did you mean \"{}\"?", by_option->name);
  return Invalid("unknown parameter \"{}\"{}{}", shown, hint.empty() ? "" : "; ", hint);
}

}  // namespace

bool IsPlainText(std::string_view text) {
  return IsValidUtf8(text) && text.find('\0') == std::string_view::npos;
}

Value Parameter::FromText(std::string_view text) const {
  const Value as_text = Value::String(text);
  return is_text() ? as_text : expr::FromJson(text).value_or(as_text);
}

std::string Operation::path() const {
  const std::string path = route.substr(route.find(' ') + 1);
  return path.starts_with('/') ? path : "/api/v1/" + path;
}

bool Operation::IsInPath(const Parameter& parameter) const {
  return route.find("{" + parameter.name + "}") != std::string::npos;
}

const Parameter* Operation::FindParameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

std::string Operation::reply_shape() const {
  return list ? fmt::format("items:[{}] next:text?", reply) : reply;
}

StatusOr<Value> Operation::ReadRequest(Value given, bool over_http) const {
  for (const auto& [key, value] : given.AsMap()) {
    if (!FindParameter(key.AsString())) return UnknownParameter(*this, key.AsString());
  }
  for (const Parameter& parameter : parameters) {
    const Value* value = given.Find(parameter.name);
    if (value && (!value->is_null() || parameter.type == Parameter::Type::kAny)) {
      RETURN_IF_ERROR(CheckType(parameter, *value, over_http));
    } else if (parameter.required) {
      return Invalid("{} is required", parameter.name);
    } else if (!parameter.fallback.empty()) {
      given.Set(parameter.name, parameter.FromText(parameter.fallback));
    } else if (value) {
      given.Erase(parameter.name);
    }
  }
  return given;
}

}  // namespace cronwright::operations
