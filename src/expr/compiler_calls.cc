// The part of the compiler that deals with functions and macros.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "expr/compiler.h"
#include "expr/function.h"

namespace cronwright::expr {
namespace {

// What follows a macro's variables.
enum class Tail { kBody, kFilter, kFilterAndBody };

struct MacroForm {
  std::string_view name;
  size_t variables;
  Tail tail;
  Macro macro;

  size_t argument_count() const { return variables + (tail == Tail::kFilterAndBody ? 2 : 1); }
};

constexpr auto kMacroForms = std::to_array<MacroForm>({
    {"all", 1, Tail::kBody, Macro::kAll},
    {"all", 2, Tail::kBody, Macro::kAll},
    {"exists", 1, Tail::kBody, Macro::kExists},
    {"exists", 2, Tail::kBody, Macro::kExists},
    {"exists_one", 1, Tail::kBody, Macro::kExistsOne},
    {"exists_one", 2, Tail::kBody, Macro::kExistsOne},
    {"existsOne", 1, Tail::kBody, Macro::kExistsOne},
    {"existsOne", 2, Tail::kBody, Macro::kExistsOne},
    {"filter", 1, Tail::kFilter, Macro::kCollectList},
    {"map", 1, Tail::kBody, Macro::kCollectList},
    {"map", 1, Tail::kFilterAndBody, Macro::kCollectList},
    {"transformList", 2, Tail::kBody, Macro::kCollectList},
    {"transformList", 2, Tail::kFilterAndBody, Macro::kCollectList},
    {"transformMap", 2, Tail::kBody, Macro::kCollectMap},
    {"transformMap", 2, Tail::kFilterAndBody, Macro::kCollectMap},
    {"transformMapEntry", 2, Tail::kBody, Macro::kMergeMaps},
    {"transformMapEntry", 2, Tail::kFilterAndBody, Macro::kMergeMaps},
    {"sortBy", 1, Tail::kBody, Macro::kSortBy},
    {"optMap", 1, Tail::kBody, Macro::kOptionalMap},
    {"optFlatMap", 1, Tail::kBody, Macro::kOptionalFlatMap},
});

std::string WrongCount(std::string_view name, size_t count) {
  return fmt::format("{} cannot take {}", name, Count(static_cast<int64_t>(count), "argument"));
}

std::string HintForFunction(const std::string& name, bool is_method) {
  if (name == "raw") return "raw(x) works only as the whole of a template's span";
  for (const std::string& spelling : {name, "math." + name, "lists." + name}) {
    for (const bool as_method : {false, true}) {
      const std::span<const Function> overloads = FindFunction(spelling, as_method);
      if (!overloads.empty()) return "write " + UsageOf(overloads);
    }
  }
  std::vector<std::string> names = FunctionNames(is_method);
  if (is_method) {
    names.insert(names.end(), {"or", "orValue"});
    for (const MacroForm& form : kMacroForms) names.emplace_back(form.name);
  } else {
    names.insert(names.end(), {"has", "cel.bind"});
  }
  return DidYouMean(name, names);
}

bool IsNamespace(std::string_view name) {
  constexpr auto kNamespaces = std::to_array<std::string_view>(
      {"base64", "cel", "json", "lists", "math", "optional", "regex", "sets", "strings"});
  return std::ranges::binary_search(kNamespaces, name);
}

}  // namespace

NodePtr Compiler::LowerCall(const Syntax& syntax) {
  if (syntax.function != nullptr) return LowerFunction(syntax, {syntax.function, 1}, syntax.parts);
  std::string name(syntax.value.AsString());
  std::span<const Syntax> arguments = syntax.parts;
  bool is_method = syntax.form == Form::kMethod;
  if (is_method && arguments[0].form == Form::kName && IsNamespace(arguments[0].value.AsString())) {
    // A variable may share a namespace's name, as in `lists.map(...)`.
    const std::string prefix(arguments[0].value.AsString());
    const bool is_variable =
        FindLocal(arguments[0]) != nullptr || (scope_ != nullptr && scope_->SlotOf(prefix) >= 0);
    if (!is_variable || !FindFunction(prefix + "." + name, false).empty()) {
      name = prefix + "." + name;
      arguments = arguments.subspan(1);
      is_method = false;
    }
  }
  NodePtr macro = is_method ? LowerMethodMacro(syntax) : LowerGlobalMacro(syntax, name, arguments);
  if (macro != nullptr) return macro;
  const std::span<const Function> overloads = FindFunction(name, is_method);
  if (!overloads.empty()) return LowerFunction(syntax, overloads, arguments);
  return Mistake(syntax, fmt::format("unknown {} \"{}\"", is_method ? "method" : "function", name),
                 TakeHint() ? HintForFunction(name, is_method) : "");
}

NodePtr Compiler::LowerFunction(const Syntax& syntax, std::span<const Function> overloads,
                                std::span<const Syntax> arguments) {
  const std::string_view name = overloads[0].name();
  const std::span<const Function> fitting = std::ranges::equal_range(
      overloads, arguments.size(), {},
      [](const Function& function) { return function.parameters().size(); });
  if (fitting.empty()) {
    const size_t written = syntax.parts.size() - (syntax.form == Form::kMethod ? 1 : 0);
    return Mistake(syntax, WrongCount(name, written), "write " + UsageOf(overloads));
  }
  std::vector<NodePtr> nodes = LowerAll(arguments);
  cost_ += 2;
  if (!fitting[0].is_pure()) ++varying_;
  if (const Value* first = name == "templateResource" ? nodes[0]->constant() : nullptr) {
    if (first->is_string()) UseTemplate(arguments[0], first->AsString());
  }
  size_t bad_argument = 0;
  StatusOr<NodePtr> call = MakeCall(fitting, std::move(nodes), bad_argument);
  if (call.ok()) return *std::move(call);
  TextError error = ToTextError(call.status());
  return Mistake(arguments[bad_argument], std::move(error.message), std::move(error.hint));
}

void Compiler::UseTemplate(const Syntax& at, std::string_view name) {
  if (needs_ != nullptr) {
    needs_->templates.emplace_back(name);
  } else if (std::optional<TextError> error =
                 checked_ ? CheckTemplate(name, *scope_) : std::nullopt) {
    Mistake(at, std::move(error->message), std::move(error->hint));
  }
}

// These return nullptr for a call that is no macro.
NodePtr Compiler::LowerGlobalMacro(const Syntax& syntax, std::string_view name,
                                   std::span<const Syntax> arguments) {
  if (name == "has") {
    if (arguments.size() == 1 && arguments[0].form == Form::kSelect) {
      return LowerAccess(arguments[0], Access::kPresence);
    }
    return Mistake(syntax, "has needs a field", "write has(a.b), or \"b\" in a");
  }
  if (name == "cel.bind") {
    if (arguments.size() != 3) {
      return Mistake(syntax, WrongCount(name, arguments.size()),
                     "write cel.bind(x, value, result)");
    }
    return LowerMacro(Macro::kBind, "cel.bind", arguments[1], arguments.first(1), nullptr,
                      &arguments[2]);
  }
  if ((name == "math.greatest" || name == "math.least") && arguments.size() > 1) {
    std::vector<Element> items;
    for (const Syntax& argument : arguments) items.push_back({.value = Lower(argument)});
    std::vector<NodePtr> list;
    list.push_back(MakeList(std::move(items)));
    size_t unused = 0;
    return *MakeCall(FindFunction(name, false), std::move(list), unused);
  }
  return nullptr;
}

NodePtr Compiler::LowerMethodMacro(const Syntax& syntax) {
  const std::string_view name = syntax.value.AsString();
  const std::span<const Syntax> arguments = std::span(syntax.parts).subspan(1);
  if (name == "or" || name == "orValue") {
    if (arguments.size() != 1) return Mistake(syntax, WrongCount(name, arguments.size()));
    NodePtr optional = Lower(syntax.parts[0]);
    return MakeFallback(std::move(optional), Lower(arguments[0]), name == "orValue");
  }
  for (const MacroForm& form : kMacroForms) {
    if (form.name != name || form.argument_count() != arguments.size()) continue;
    return LowerMacro(form.macro, form.name, syntax.parts[0], arguments.first(form.variables),
                      form.tail != Tail::kBody ? &arguments[form.variables] : nullptr,
                      form.tail != Tail::kFilter ? &arguments.back() : nullptr);
  }
  const auto* form = std::ranges::find(kMacroForms, name, &MacroForm::name);
  if (form == kMacroForms.end()) return nullptr;
  return Mistake(
      syntax, WrongCount(name, arguments.size()),
      fmt::format("write a.{}({}, expression)", name, form->variables == 1 ? "x" : "i, x"));
}

// Without a body, the result is the first variable itself.
NodePtr Compiler::LowerMacro(Macro macro, std::string_view name, const Syntax& source,
                             std::span<const Syntax> variables, const Syntax* filter,
                             const Syntax* body) {
  for (const Syntax& variable : variables) {
    if (variable.form != Form::kName) {
      return Mistake(variable, fmt::format("{} needs a variable's name here", name));
    }
  }
  if (variables.size() == 2 && variables[0].value == variables[1].value) {
    return Mistake(variables[1], "the two variables need different names");
  }
  MacroParts parts = {.name = name,
                      .source = Lower(source),
                      .slot = next_slot_,
                      .has_two_variables = variables.size() == 2};
  const size_t outer_cost = std::exchange(cost_, 1);
  for (const Syntax& variable : variables)
    locals_.push_back({variable.value.AsString(), next_slot_++});
  next_slot_ = parts.slot + 2;
  if (filter != nullptr) parts.filter = Lower(*filter);
  parts.body = body != nullptr ? Lower(*body) : MakeLocal(parts.slot);
  next_slot_ = parts.slot;
  locals_.resize(locals_.size() - variables.size());
  parts.cost = std::exchange(cost_, outer_cost);
  return MakeMacro(macro, std::move(parts));
}

}  // namespace cronwright::expr
