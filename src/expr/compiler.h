#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_error.h"
#include "expr/node.h"
#include "expr/program.h"
#include "expr/syntax.h"

namespace cronwright::expr {

/// What a template asks of the scope that renders it.
struct Needs {
  std::vector<std::string> variables;
  std::vector<std::string> templates;
};

struct Compiled {
  NodePtr root;
  size_t cost = 0;  // of the nodes outside loops
};

/// Turns syntax into nodes: resolves names, expands macros and folds constants. Use it once.
class Compiler {
 public:
  /// For a program. `source` serves for hints.
  Compiler(std::string_view source, const Scope& scope, CompileOptions options)
      : source_(source), scope_(&scope), checked_(options.checked) {}
  /// For a template's span, whose scope is not known yet: adds what it uses to `needs`.
  Compiler(std::string_view source, Needs& needs) : source_(source), needs_(&needs) {}

  /// Errors are TextErrors.
  StatusOr<Compiled> Compile(const Syntax& syntax);

 private:
  struct LocalName {
    std::string_view name;
    int slot;
  };

  // compiler.cc
  NodePtr Lower(const Syntax& syntax);
  std::vector<NodePtr> LowerAll(std::span<const Syntax> parts);
  NodePtr LowerForm(const Syntax& syntax);
  NodePtr LowerCollection(const Syntax& syntax);
  NodePtr LowerAccess(const Syntax& syntax, Access access);
  NodePtr LowerName(const Syntax& syntax);
  NodePtr ResolveGlobal(std::string_view name);
  const LocalName* FindLocal(const Syntax& name) const;
  std::string DottedName(const Syntax& syntax) const;
  NodePtr Fold(NodePtr node);
  /// Records the first mistake, or if unchecked leaves it to evaluation. Returns a failing node.
  NodePtr Mistake(const Syntax& at, std::string message, std::string hint = {});
  /// Hints are slow to find, so only the first mistake gets one.
  bool TakeHint() { return std::exchange(may_hint_, false); }

  // compiler_calls.cc
  NodePtr LowerCall(const Syntax& syntax);
  NodePtr LowerFunction(const Syntax& syntax, std::span<const Function> overloads,
                        std::span<const Syntax> arguments);
  NodePtr LowerGlobalMacro(const Syntax& syntax, std::string_view name,
                           std::span<const Syntax> arguments);
  NodePtr LowerMethodMacro(const Syntax& syntax);
  NodePtr LowerMacro(Macro macro, std::string_view name, const Syntax& source,
                     std::span<const Syntax> variables, const Syntax* filter, const Syntax* body);
  void UseTemplate(const Syntax& at, std::string_view name);

  std::string_view source_;
  const Scope* scope_ = nullptr;
  Needs* needs_ = nullptr;
  bool checked_ = true;
  bool may_hint_ = true;
  std::vector<LocalName> locals_;
  int next_slot_ = 0;
  size_t cost_ = 0;
  size_t varying_ = 0;  // counts nodes whose values are not known until evaluation
  int64_t folding_budget_ = 0;
  std::optional<TextError> error_;
};

/// Why a program in `scope` cannot render the template `name`; nothing if it can.
std::optional<TextError> CheckTemplate(std::string_view name, const Scope& scope);

}  // namespace cronwright::expr
