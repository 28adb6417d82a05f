#pragma once

#include <string>

#include "config/crontab/table.h"

namespace cronwright::config::crontab {

/// The native flow file for a table that was read without errors and has its names.
std::string Write(const Table& table, const std::string& timezone);

}  // namespace cronwright::config::crontab
