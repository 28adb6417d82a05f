#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/inputs.h"
#include "model/project.h"
#include "operations/table/call.h"

namespace cronwright::operations {

/// What a deployed flow settles for the schedules that are added to it. It is read once for any
/// number of them, and without loading the project.
class FlowTerms {
 public:
  /// For the call's `flow`. The call's store must outlive it.
  static StatusOr<FlowTerms> Read(const Call& call);

  const StoredFlow& flow() const { return flow_; }
  /// For those that name none.
  const std::string& timezone() const { return timezone_; }

  /// Converts a map or null by the flow's `inputs`.
  StatusOr<Value> CheckVars(const Value& vars) const;
  Status CheckId(std::string_view id) const;
  StatusOr<std::shared_ptr<const schedule::Calendar>> CalendarNamed(const std::string& name);

 private:
  store::Store* database_ = nullptr;
  StoredFlow flow_;
  std::string timezone_;
  std::optional<Inputs> inputs_;
  /// Of the sources in its file.
  std::vector<std::string> source_names_;
  /// Read when one is first named.
  std::optional<Calendars> calendars_;
};

}  // namespace cronwright::operations
