#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/added_schedule.h"
#include "operations/session.h"
#include "operations/views.h"

namespace cronwright::operations {

/// AddedSchedule::settings as a map.
Value StoredSettings(const AddedSchedule& schedule);

/// The zone in which its times are read and shown.
std::string ZoneNameOf(const AddedSchedule& schedule);

/// The shape Schedule. It asks nothing of the store.
Value ScheduleView(const StoredFlow& flow, const AddedSchedule& schedule, const Value& settings);

/// The shape ScheduleStatus, with two statements for any number.
StatusOr<std::vector<Value>> ScheduleStatusViews(store::Store& database, const StoredFlow& flow,
                                                 std::span<const AddedSchedule> schedules);

}  // namespace cronwright::operations
