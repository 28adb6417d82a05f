#pragma once

#include <string_view>

#include "config/crontab/crontab.h"
#include "config/crontab/table.h"

namespace cronwright::config::crontab {

/// Reads on past a bad line, so that all mistakes come at once. Names are left empty.
Table Read(std::string_view text, const CrontabOptions& options);

}  // namespace cronwright::config::crontab
