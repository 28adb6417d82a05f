#include "operations/fields.h"

#include <cmath>

#include "expr/json.h"

namespace cronwright::operations {
namespace {

// Within the process an instant stays a timestamp. In JSON it has become a text.
std::optional<Time> InstantIn(const expr::Value& value) {
  if (value.kind() == expr::Kind::kTimestamp) return value.AsTimestamp();
  if (!value.is_string()) return std::nullopt;
  const StatusOr<Time> instant = ReadInstant(value.AsString(), absl::UTCTimeZone());
  return instant.ok() ? std::optional(*instant) : std::nullopt;
}

}  // namespace

std::string Fields::Text(std::string_view name) const {
  const expr::Value& field = Get(name);
  return field.is_string() ? std::string(field.AsString()) : "";
}

int64_t Fields::Number(std::string_view name) const { return Get(name).ToInt().value_or(0); }

bool Fields::Flag(std::string_view name) const {
  const expr::Value& field = Get(name);
  return field.is_bool() && field.AsBool();
}

std::optional<Time> Fields::Instant(std::string_view name) const { return InstantIn(Get(name)); }

Duration Fields::Milliseconds(std::string_view name) const {
  const expr::Value& field = Get(name);
  return absl::Microseconds(field.is_number() ? std::llround(field.ToDouble() * 1000) : 0);
}

std::span<const expr::Value> Fields::Items(std::string_view name) const {
  const expr::Value& field = Get(name);
  return field.is_list() ? field.AsList() : std::span<const expr::Value>();
}

std::span<const expr::MapEntry> Fields::Entries(std::string_view name) const {
  const expr::Value& field = Get(name);
  return field.is_map() ? field.AsMap() : std::span<const expr::MapEntry>();
}

std::vector<std::string> Fields::Texts(std::string_view name) const {
  std::vector<std::string> texts;
  for (const expr::Value& item : Items(name)) texts.push_back(expr::ToText(item));
  return texts;
}

std::vector<Time> Fields::Instants(std::string_view name) const {
  std::vector<Time> instants;
  for (const expr::Value& item : Items(name)) instants.push_back(InstantIn(item).value_or(Time()));
  return instants;
}

std::vector<Fields> Fields::Objects(std::string_view name) const {
  const std::span<const expr::Value> items = Items(name);
  return {items.begin(), items.end()};
}

}  // namespace cronwright::operations
