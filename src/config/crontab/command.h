#pragma once

#include "config/crontab/crontab.h"
#include "config/crontab/line.h"
#include "config/crontab/table.h"

namespace cronwright::config::crontab {

/// Takes what follows a job's schedule: its user in a system file, its command and its input.
/// `path` is the job's PATH.
Status TakeCommand(Line& line, const CrontabOptions& options, const std::string& path, Job& job);

}  // namespace cronwright::config::crontab
