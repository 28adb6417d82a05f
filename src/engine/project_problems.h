#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/host.h"
#include "store/projects/projects.h"

namespace cronwright::engine {

/// What this replica finds wrong with one project. Setting and clearing touch no store, so they
/// cannot fail; PublishProblems brings the store in line.
class ProjectProblems {
 public:
  using Cause = ProjectProblem::Cause;
  struct Change {
    std::vector<ProjectProblem> put;
    std::vector<ProjectProblem> removed;
    /// The project's problems as they will then be.
    std::vector<ProjectProblem> after;

    bool empty() const { return put.empty() && removed.empty(); }
  };

  ProjectProblems(const Host& host, std::string project)
      : host_(host), project_(std::move(project)) {}

  /// Tells whoever runs the server, unless it is the same problem again.
  void Set(Cause cause, std::string message);
  void Clear(Cause cause);
  /// Until the next Set or Clear of that cause, what the store has of it stays.
  void Doubt(Cause cause) { in_doubt_ = cause; }
  bool Has(Cause cause) const { return messages_.contains(cause); }

  /// What the store lacks. Problems that were found by replicas that are gone stay until this
  /// one has found the same, or `is_well` says that it has looked for itself.
  Change Compare(const store::StoredProject& stored, std::span<const store::Replica> replicas,
                 bool is_well) const;

 private:
  const Host host_;
  const std::string project_;
  std::map<Cause, std::string> messages_;
  std::optional<Cause> in_doubt_;
};

}  // namespace cronwright::engine
