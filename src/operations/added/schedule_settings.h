#pragma once

#include <vector>

#include "model/added_schedule.h"
#include "operations/added/flow_terms.h"

namespace cronwright::operations {

Parameter ScheduleIdParameter();
/// `id`, the cron settings that take no code, `at`, `body` and `vars`.
std::vector<Parameter> ScheduleParameters();

/// What AddedSchedule::settings keeps of such a request.
Value ShownSettings(const Fields& request, const FlowTerms& terms);

/// Checks and compiles a request that has been read against those. It lacks only `put_by`.
StatusOr<AddedSchedule> ReadAddedSchedule(const Fields& request, FlowTerms& terms, Time now);

}  // namespace cronwright::operations
