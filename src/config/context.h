#pragma once

#include "config/file_set.h"
#include "config/load.h"
#include "config/reporter.h"
#include "model/project.h"

namespace cronwright::config {

/// What the parts of one load share.
struct Context {
  const LoadOptions& options;
  FileSet& files;
  Reporter& report;
  Project& project;
};

}  // namespace cronwright::config
