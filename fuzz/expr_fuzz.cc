// Treats the input as an expression, as a template and as JSON. Run with -dict=fuzz/expr.dict.
#include <cstdint>
#include <cstdlib>

#include "base/text_error.h"
#include "expr/json.h"
#include "expr/program.h"

namespace cronwright::expr {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void CheckError(const Status& status, std::string_view text) {
  const TextError error = ToTextError(status);
  Require(!error.message.empty() && error.offset + error.length <= text.size());
}

void CheckResult(const Value& value) {
  if (value.weight() > 100'000) return;
  const Value stored = ToStored(value);
  Require(stored.is_stored() && FromJson(ToJson(value)).ok() && FromJson(ToJson(stored)).ok());
}

void Run(const Program& program, std::string_view input) {
  static const Value body =
      FromJson(
          R"({"n": 2, "s": "a string on the héap", "l": [1, 0.5, "a", null, [{}]], "m": {"a": 1}})")
          .value();
  // `raw` brings bytes that are not UTF-8.
  FixedBindings bindings({body, Value::Timestamp(absl::UnixEpoch()), Value::String(input)});
  const StatusOr<Value> result = program.Evaluate(bindings, 2 * kQuickCost);
  if (result.ok()) CheckResult(*result);
}

void Fuzz(std::string_view input) {
  TemplateSet templates;
  if (const StatusOr<Template> parsed = Template::Parse(input, input.size() % 2 == 0);
      parsed.ok()) {
    templates.emplace("t", *parsed);
  } else {
    CheckError(parsed.status(), input);
  }
  const Scope scope({"body", "now", "raw"}, std::move(templates));
  if (const StatusOr<Program> program = Program::ForTemplate("t", scope); program.ok())
    Run(*program, input);
  const StatusOr<Program> program =
      Program::Compile(input, scope, {.checked = input.size() % 4 == 0});
  program.ok() ? Run(*program, input) : CheckError(program.status(), input);
  const StatusOr<Value> json = FromJson(input);
  json.ok() ? CheckResult(*json) : CheckError(json.status(), input);
}

}  // namespace
}  // namespace cronwright::expr

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cronwright::expr::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
