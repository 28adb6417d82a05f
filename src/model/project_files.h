#pragma once

#include <map>
#include <string>

namespace cronwright {

/// All that a deployment stores, from which any replica loads the same project.
struct ProjectFiles {
  /// The absolute path that was deployed, a file or a directory.
  std::string path;
  /// Where relative paths and commands start.
  std::string directory;
  /// The zone of schedules that name none, as it was settled at deploy.
  std::string timezone = "UTC";
  /// Flow files, templates and calendars, by their path from `directory`. Never `.env` files.
  std::map<std::string, std::string> contents;

  bool operator==(const ProjectFiles&) const = default;
};

}  // namespace cronwright
