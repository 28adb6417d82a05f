#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/load.h"
#include "expr/value.h"
#include "operations/fields.h"
#include "operations/session.h"
#include "store/runs/history.h"

// Starting, ending and holding back runs by hand.
namespace cronwright::operations {

struct RunInput {
  /// In place of the payload.
  std::optional<expr::Value> body;
  /// A map to go over the flow's arguments, or null.
  expr::Value vars;
  /// A webhook's, for `event.headers`, or null.
  expr::Value headers;

  /// As a Launch has it.
  expr::Value ToValue() const;
  /// As a record has it. Fails for what could not be read back.
  StatusOr<std::string> ToJson() const;
};

/// From the parameters `body` and `vars`.
RunInput RunInputOf(const Fields& request);

/// Converts and checks `vars` by the inputs of the deployed flow. Without inputs they stay as they
/// are. For many at once, call store::FindInputs once, and Inputs::Check for each.
StatusOr<expr::Value> CheckVars(const Session& session, const StoredFlow& flow,
                                const expr::Value& vars);

struct Triggered : store::NamedRecord {
  bool is_repeat = false;
};

/// These two queue a run, which starts when a server has room for it. With a `key` that the flow
/// has had within a week, Trigger returns that run instead.
StatusOr<Triggered> Trigger(const Session& session, std::string_view flow, RunInput input,
                            std::optional<std::string_view> key = {});
/// With `resumes`, the attempt starts at the step that failed, and `load` is for checking that it
/// can.
StatusOr<store::NamedRecord> RetryRun(const Session& session, std::string_view run, bool resumes,
                                      const config::LoadOptions& load);

/// A running record is only asked to end, so the one that this returns may still be running.
StatusOr<store::NamedRecord> CancelRun(const Session& session, std::string_view run);

/// Each takes a flow or `project/*`, and returns the full names of those that it changed. `until`
/// is a time as ReadTime takes it, or empty.
StatusOr<std::vector<std::string>> PauseFlows(const Session& session, std::string_view flows,
                                              std::string_view until, std::string_view reason);
StatusOr<std::vector<std::string>> ResumeFlows(const Session& session, std::string_view flows);

/// Whether a server that would run the project's flows is up.
StatusOr<bool> IsServed(const Session& session, std::string_view project);

Status RequireDeployed(const StoredFlow& flow);

}  // namespace cronwright::operations
