#pragma once

#include <string>
#include <vector>

#include "expr/syntax.h"

namespace cronwright::expr::el {

/// A part of an expression that runs before the rest, and whose result goes to a slot.
struct Stage {
  /// Such as `jsonStore.get`, with its arguments as the list `value`. Empty: `value` is the result.
  std::string service;
  Syntax value;
  int slot = 0;
  /// If either has stages, the result is a bool that says which of them run next.
  std::vector<Stage> then;
  std::vector<Stage> otherwise;
};

/// Evaluation is pure and may be repeated, so this moves the calls that act or wait out of `syntax`
/// into stages. What EL evaluates before such a call moves with it, so that the order stays and a
/// call in a branch that is not taken is not made.
void Hoist(Syntax& syntax, int& next_slot, std::vector<Stage>& stages);

}  // namespace cronwright::expr::el
