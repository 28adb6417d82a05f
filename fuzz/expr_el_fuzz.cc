// Treats the input as Concord text, and as the inside of one `${…}`.
#include <cstdint>
#include <cstdlib>

#include "expr/el/parser.h"
#include "expr/el/stages.h"
#include "expr/el/values.h"
#include "expr/json.h"
#include "expr/program.h"

namespace cronwright::expr::el {
namespace {

void Run(const Syntax& syntax) {
  static const Scope scope({"body", "vars", "now"});
  static const Value vars =
      FromData(FromJson(R"({"n": 2, "s": "a, é", "l": [1, 0.5, null], "m": {"a": {}}})").value());
  const StatusOr<Program> program = Program::FromSyntax("", syntax, scope);
  if (!program.ok()) return;
  FixedBindings bindings({Value::Map(), vars, Value::Timestamp(absl::UnixEpoch())});
  const StatusOr<Value> result = program->Evaluate(bindings, 2 * kQuickCost);
  if (!result.ok() || result->weight() > 100'000) return;
  TextOf(*result);
  if (!FromJson(ToJson(ToData(*result))).ok()) std::abort();
}

void Run(const std::vector<Stage>& stages) {
  for (const Stage& stage : stages) {
    Run(stage.value);
    Run(stage.then);
    Run(stage.otherwise);
  }
}

void Fuzz(std::string_view text) {
  Notes notes;
  StatusOr<Syntax> syntax = Parse(text, {}, notes);
  if (!syntax.ok()) {
    const TextError error = ToTextError(syntax.status());
    if (error.message.empty() || error.offset + error.length > text.size()) std::abort();
    return;
  }
  int next_slot = 0;
  std::vector<Stage> stages;
  Hoist(*syntax, next_slot, stages);
  Run(stages);
  Run(*syntax);
}

}  // namespace
}  // namespace cronwright::expr::el

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  cronwright::expr::el::Fuzz(text);
  cronwright::expr::el::Fuzz("${" + text + "}");
  return 0;
}
