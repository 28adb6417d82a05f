#include "expr/el/library.h"

#include <algorithm>

namespace cronwright::expr::el {

const Function* Find(std::span<const Function> library, std::string_view name, size_t parameters) {
  const auto found = std::ranges::find_if(library, [&](const Function& function) {
    return function.name() == name && function.parameters().size() == parameters;
  });
  return found != library.end() ? &*found : nullptr;
}

Syntax Literal(Value value) { return {.value = std::move(value)}; }

Syntax Compose(Form form, std::vector<Syntax> parts) {
  Syntax syntax{.form = form, .parts = std::move(parts)};
  for (const Syntax& part : syntax.parts) syntax.depth = std::max(syntax.depth, part.depth + 1);
  return syntax;
}

Syntax Apply(const Function& function, std::vector<Syntax> arguments) {
  Syntax call = Compose(Form::kCall, std::move(arguments));
  call.value = Value::String(function.name());
  call.function = &function;
  return call;
}

Syntax Apply(std::string_view name, std::vector<Syntax> arguments) {
  const Function& function = *Find(Operators(), name, arguments.size());
  return Apply(function, std::move(arguments));
}

Syntax ScopeVariable(std::string_view name) {
  return {.form = Form::kName, .value = Value::String(name)};
}

Syntax Slot(int slot) {
  return Apply("[]", PartsOf(ScopeVariable("body"), Literal(Value::Int(slot))));
}

}  // namespace cronwright::expr::el
