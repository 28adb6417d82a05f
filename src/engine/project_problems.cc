#include "engine/project_problems.h"

#include <algorithm>

namespace cronwright::engine {

void ProjectProblems::Set(Cause cause, std::string message) {
  message = store::ToStorableText(std::move(message));
  std::string& known = messages_[cause];
  if (known != message) host_.hooks.tell(fmt::format("{}: {}", project_, message));
  known = std::move(message);
  if (in_doubt_ == cause) in_doubt_.reset();
}

void ProjectProblems::Clear(Cause cause) {
  messages_.erase(cause);
  if (in_doubt_ == cause) in_doubt_.reset();
}

ProjectProblems::Change ProjectProblems::Compare(const store::StoredProject& stored,
                                                 std::span<const store::Replica> replicas,
                                                 bool is_well) const {
  if (!stored.deployed) return {};
  const std::string& self = host_.self.name;
  std::vector<ProjectProblem> put;
  std::vector<ProjectProblem> removed;
  std::vector<ProjectProblem> after;
  for (const auto& [cause, message] : messages_) {
    ProjectProblem problem{cause, self, message, host_.store.Now()};
    bool is_stored = false;
    for (const ProjectProblem& other : stored.problems) {
      if (other.cause != cause) continue;
      // A restart does not make it a new problem.
      problem.since = std::min(problem.since, other.since);
      is_stored |= other.server == self && other.message == message;
    }
    if (!is_stored) put.push_back(std::move(problem));
  }
  for (const ProjectProblem& problem : stored.problems) {
    const bool is_abandoned =
        std::ranges::find(replicas, problem.server, &store::Replica::name) == replicas.end();
    const bool goes = problem.server == self ? !Has(problem.cause)
                                             : is_abandoned && (is_well || Has(problem.cause));
    (goes && problem.cause != in_doubt_ ? removed : after).push_back(problem);
  }
  after.insert(after.end(), put.begin(), put.end());
  return {std::move(put), std::move(removed), std::move(after)};
}

}  // namespace cronwright::engine
