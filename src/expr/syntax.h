#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "expr/value.h"

namespace cronwright::expr {

class Function;

/// What a piece of syntax is, and so what its `value` and `parts` hold.
enum class Form : uint8_t {
  kLiteral,    // value
  kName,       // value: the name
  kSelect,     // value: the field; parts: the operand
  kIndex,      // parts: the operand and the index
  kCall,       // value: the name; parts: the arguments
  kMethod,     // value: the name; parts: the receiver, then the arguments
  kList,       // parts: the items
  kMap,        // parts: key, value, key, value...
  kCondition,  // parts: test, then, else
  kAnd,        // parts: two or more
  kOr,
  kNot,  // parts: one
  kNegate,
  kAdd,  // parts: two, from here on
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,
};

/// An expression as written: no name is resolved and no macro expanded, so any parser can make one
/// for Program::FromSyntax. A parser must keep the depth within kMaxNesting.
struct Syntax {
  Form form = Form::kLiteral;
  Value value;
  std::vector<Syntax> parts;
  uint32_t offset = 0;  // of the bytes that an error should point at
  uint32_t length = 0;
  bool is_optional = false;  // `a.?b` and `a[?b]`
  bool if_present = false;   // a list's item or a map's value after `?`
  bool is_rooted = false;    // `.name`, which no local variable hides
  int depth = 1;             // 1 + that of its deepest part
  /// For a kCall to a function that CEL lacks. It must outlive the program.
  const Function* function = nullptr;
};

/// Whether `syntax` is `name(x)`.
inline bool IsCallTo(const Syntax& syntax, std::string_view name) {
  return syntax.form == Form::kCall && syntax.parts.size() == 1 && syntax.value.AsString() == name;
}

/// Parses CEL. Errors are TextErrors. `base` is added to every offset.
StatusOr<Syntax> ParseCel(std::string_view source, size_t base = 0);

}  // namespace cronwright::expr
