#include "expr/el/stages.h"

#include <iterator>

#include "expr/el/library.h"

namespace cronwright::expr::el {
namespace {

Stage SetAside(Syntax& syntax, int& next_slot) {
  const int slot = next_slot++;
  return {.value = std::exchange(syntax, Slot(slot)), .slot = slot};
}

void HoistChoice(Syntax& choice, int& next_slot, std::vector<Stage>& stages) {
  Hoist(choice.parts[0], next_slot, stages);
  std::vector<Stage> then;
  std::vector<Stage> otherwise;
  Hoist(choice.parts[1], next_slot, then);
  Hoist(choice.parts[2], next_slot, otherwise);
  if (then.empty() && otherwise.empty()) return;
  Stage& test = stages.emplace_back(SetAside(choice.parts[0], next_slot));
  test.then = std::move(then);
  test.otherwise = std::move(otherwise);
}

}  // namespace

void Hoist(Syntax& syntax, int& next_slot, std::vector<Stage>& stages) {
  if (syntax.form == Form::kCondition) return HoistChoice(syntax, next_slot, stages);
  size_t settled = 0;
  for (size_t i = 0; i < syntax.parts.size(); ++i) {
    std::vector<Stage> own;
    Hoist(syntax.parts[i], next_slot, own);
    if (own.empty()) continue;
    for (; settled < i; ++settled) {
      Syntax& earlier = syntax.parts[settled];
      if (earlier.form != Form::kLiteral) stages.push_back(SetAside(earlier, next_slot));
    }
    std::ranges::move(own, std::back_inserter(stages));
  }
  if (syntax.form != Form::kCall || syntax.function != nullptr) return;
  Stage& call = stages.emplace_back(SetAside(syntax, next_slot));
  call.service = call.value.value.AsString();
  call.value.form = Form::kList;
}

}  // namespace cronwright::expr::el
