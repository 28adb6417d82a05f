// Operators that decide which of their operands to evaluate.
#include "expr/junction.h"
#include "expr/node.h"

namespace cronwright::expr {
namespace {

class Chain final : public Node {
 public:
  Chain(bool decider, std::vector<NodePtr> operands)
      : decider_(decider), operands_(std::move(operands)) {}

 private:
  const Value* Compute(Frame& frame, Value& scratch) const override {
    Junction junction(frame, decider_);
    for (const NodePtr& operand : operands_) {
      if (!junction.Add(*operand)) break;
    }
    return Yield(frame, scratch, junction.Finish());
  }

  bool decider_;
  std::vector<NodePtr> operands_;
};

class Not final : public Node {
 public:
  explicit Not(NodePtr operand) : operand_(std::move(operand)) {}

 private:
  const Value* Compute(Frame& frame, Value& scratch) const override {
    return Yield(frame, scratch, Value::Bool(Test(*operand_, frame) == 0));
  }

  NodePtr operand_;
};

class Condition final : public Node {
 public:
  Condition(NodePtr test, NodePtr then, NodePtr otherwise)
      : test_(std::move(test)), then_(std::move(then)), otherwise_(std::move(otherwise)) {}

 private:
  const Value* Compute(Frame& frame, Value& scratch) const override {
    const int outcome = Test(*test_, frame);
    return outcome < 0 ? nullptr : (outcome > 0 ? then_ : otherwise_)->Evaluate(frame, scratch);
  }

  NodePtr test_;
  NodePtr then_;
  NodePtr otherwise_;
};

class Fallback final : public Node {
 public:
  Fallback(NodePtr optional, NodePtr fallback, bool unwraps)
      : optional_(std::move(optional)), fallback_(std::move(fallback)), unwraps_(unwraps) {}

 private:
  const Value* Compute(Frame& frame, Value& scratch) const override {
    const Value* first = RequireOptional(frame, optional_->Evaluate(frame, scratch));
    if (first == nullptr) return nullptr;
    if (const Value* content = first->AsOptional()) return unwraps_ ? content : first;
    const Value* second = fallback_->Evaluate(frame, scratch);
    return unwraps_ ? second : RequireOptional(frame, second);
  }

  const Value* RequireOptional(Frame& frame, const Value* value) const {
    if (value == nullptr || value->kind() == Kind::kOptional) return value;
    frame.Fail("{} needs an optional, such as a.?b, not {}", unwraps_ ? "orValue" : "or",
               KindName(value->kind()));
    return nullptr;
  }

  NodePtr optional_;
  NodePtr fallback_;
  bool unwraps_;
};

}  // namespace

NodePtr MakeLogic(Form form, std::vector<NodePtr> operands) {
  if (form == Form::kNot) return std::make_unique<Not>(std::move(operands[0]));
  if (form != Form::kCondition) {
    return std::make_unique<Chain>(form == Form::kOr, std::move(operands));
  }
  return std::make_unique<Condition>(std::move(operands[0]), std::move(operands[1]),
                                     std::move(operands[2]));
}

NodePtr MakeFallback(NodePtr optional, NodePtr fallback, bool unwraps) {
  return std::make_unique<Fallback>(std::move(optional), std::move(fallback), unwraps);
}

}  // namespace cronwright::expr
