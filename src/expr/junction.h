#pragma once

#include "expr/node.h"

namespace cronwright::expr {

/// The rule of `&&`, `||`, `all` and `exists`: one deciding operand settles the result, whatever
/// errors come before it; without one, the first error is the result.
class Junction {
 public:
  /// `decider` is true for "or" and false for "and".
  Junction(Frame& frame, bool decider) : frame_(frame), decider_(decider) {}

  /// Returns whether later operands still matter.
  bool Add(const Node& operand) {
    const int outcome = Test(operand, frame_);
    decided_ = outcome == static_cast<int>(decider_);
    return outcome < 0 ? frame_.Absorb(first_error_) : !decided_;
  }

  Value Finish() {
    if (!decided_ && !first_error_.ok()) return frame_.Fail(first_error_);
    return Value::Bool(decided_ == decider_);
  }

 private:
  Frame& frame_;
  bool decider_;
  bool decided_ = false;
  Status first_error_;
};

}  // namespace cronwright::expr
