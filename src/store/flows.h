#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/project_state.h"
#include "store/database.h"

namespace cronwright::store {

/// For questions that have no function here. The condition is SQL over `flows f` and `health h`;
/// over `flows f`, `entries e` and `periods p`; and over `pauses`.
StatusOr<std::vector<StoredFlow>> SelectFlows(Database& database, std::string_view condition,
                                              Arguments arguments);
StatusOr<std::vector<Period>> SelectPeriods(Database& database, std::string_view condition,
                                            Arguments arguments);
StatusOr<std::vector<Pause>> SelectPauses(Database& database, std::string_view condition,
                                          Arguments arguments);

/// All that a project has ever had, or all projects if `project` is empty.
StatusOr<std::vector<StoredFlow>> ListFlows(Database& database, std::string_view project);

/// The flows with this bare name, in any project.
StatusOr<std::vector<StoredFlow>> FindFlows(Database& database, std::string_view name);

/// A project's periods and pauses that reach past `after`.
StatusOr<std::vector<Period>> ListPeriods(Database& database, std::string_view project, Time after);
StatusOr<std::vector<Pause>> ListPauses(Database& database, std::string_view project, Time after);

/// All of one flow's, oldest first.
StatusOr<std::vector<Period>> ListPeriods(Database& database, FlowId flow);
StatusOr<std::vector<Pause>> ListPauses(Database& database, FlowId flow);

/// The same periods for each of `flows`, in their order.
StatusOr<std::vector<std::vector<Period>>> ListPeriodsOfEach(Database& database,
                                                             std::span<const StoredFlow> flows);

Status AddPauses(Database& database, const std::vector<Pause>& pauses);

/// Ends the pauses of these flows that hold at `now`, and gives the flows that had one.
StatusOr<std::vector<FlowId>> EndPauses(Database& database, const std::vector<FlowId>& flows,
                                        Time now);

}  // namespace cronwright::store
