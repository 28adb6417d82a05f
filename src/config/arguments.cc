#include "config/arguments.h"

namespace cronwright::config {

expr::Value MergeArguments(expr::Value base, const expr::Value& over) {
  if (over.is_null()) return base;
  if (base.is_null()) return over;
  for (const auto& [key, value] : over.AsMap()) {
    const expr::Value* below = base.Find(key);
    const bool are_maps = below != nullptr && below->is_map() && value.is_map();
    base.Set(key, are_maps ? MergeArguments(*below, value) : value);
  }
  return base;
}

expr::Value ArgumentsOf(const Settings& map) {
  if (map.items().empty()) return {};
  expr::MapBuilder arguments(map.items().size());
  for (const Settings& item : map.items()) arguments.Set(item.key(), item.data());
  return arguments.Build();
}

}  // namespace cronwright::config
