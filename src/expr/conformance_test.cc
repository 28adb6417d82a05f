// Runs the cases of google/cel-spec, from cases/cel.jsonl in the folder that CRONWRIGHT_CORPUS
// names.
#include <cmath>
#include <cstdlib>

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "base/text.h"
#include "expr/json.h"
#include "expr/program.h"

namespace cronwright::expr {
namespace {

// From the form {"int": "1"}.
Value Untag(const Value& tagged) {
  const auto& [tag, content] = tagged.AsMap()[0];
  const std::string_view type = tag.AsString();
  const std::string text = ToText(content);
  if (type == "null") return {};
  if (type == "int") return Value::Int(std::stoll(text));
  if (type == "uint") return Value::Uint(std::stoull(text));
  if (type == "double") return Value::Double(std::strtod(text.c_str(), nullptr));
  if (std::string bytes; type == "bytes" && absl::Base64Unescape(text, &bytes))
    return Value::Bytes(bytes);
  for (int kind = 0; type == "type" && kind <= static_cast<int>(Kind::kOptional); ++kind) {
    if (TypeName(static_cast<Kind>(kind)) == text) return Value::Type(static_cast<Kind>(kind));
  }
  if (type == "list") {
    std::vector<Value> items;
    for (const Value& item : content.AsList()) items.push_back(Untag(item));
    return Value::List(std::move(items));
  }
  if (type != "map") return content;
  Value map = Value::Map();
  for (const Value& pair : content.AsList())
    map.Set(Untag(pair.AsList()[0]), Untag(pair.AsList()[1]));
  return map;
}

// Stricter than ==, which takes 1 for 1.0.
bool AreSame(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Kind::kDouble) return ToJson(a) == ToJson(b);
  if (a.is_list()) return std::ranges::equal(a.AsList(), b.AsList(), AreSame);
  return a == b && (!a.is_map() || std::ranges::all_of(a.AsMap(), [&b](const MapEntry& entry) {
           return AreSame(entry.value, *b.Find(entry.key));
         }));
}

StatusOr<Value> RunCase(const Value& test) {
  std::vector<std::string> names;
  std::vector<Value> values;
  if (const Value* variables = test.Find("vars")) {
    for (const auto& [name, tagged] : variables->AsMap()) {
      names.emplace_back(name.AsString());
      values.push_back(Untag(tagged));
    }
  }
  ASSIGN_OR_RETURN(const Program program, Program::Compile(test.Find("expr")->AsString(),
                                                           Scope(names), {.checked = false}));
  FixedBindings bindings(values);
  return program.Evaluate(bindings);
}

TEST(Conformance, EveryCasePasses) {
  const char* corpus = std::getenv("CRONWRIGHT_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "CRONWRIGHT_CORPUS is not set";
  const StatusOr<std::string> lines = ReadFile(std::string(corpus) + "/cases/cel.jsonl", 64 << 20);
  ASSERT_TRUE(lines.ok()) << lines.status();
  for (const std::string_view line : Split(Trim(*lines), '\n')) {
    const Value test = FromJson(line).value();
    const StatusOr<Value> result = RunCase(test);
    const Value* wanted = test.Find("value");
    EXPECT_TRUE(wanted != nullptr ? result.ok() && AreSame(*result, Untag(*wanted)) : !result.ok())
        << line << "\ngave " << (result.ok() ? ToJson(*result) : result.status().ToString());
  }
}

}  // namespace
}  // namespace cronwright::expr
