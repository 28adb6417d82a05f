#include "blocks/data/file_watch.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "blocks/data/file_blocks.h"
#include "blocks/message.h"
#include "io/event_loop.h"
#include "io/files/path.h"
#include "model/project.h"

namespace cronwright::blocks {
namespace {

// The folder, which may be empty, and the name.
std::pair<std::string, std::string> SplitAtLastSlash(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return {"", path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

// Waits in one project's directory share a connection, so that thousands take few threads.
struct LocalConnections {
  std::map<std::string, std::weak_ptr<FileConnection>> by_directory;
};

void ShareLocalConnection(const std::string& directory, FileRef& file) {
  auto& known = io::EventLoop::Current().Service<LocalConnections>().by_directory[directory];
  if (auto shared = known.lock()) file.connection = std::move(shared);
  known = file.connection;
}

}  // namespace

Status FileWatch::Wanted::Check(const Settings& settings) {
  if (!settings["pattern"]) {
    return settings["path"] ? SettingError("path", "`path` is the folder for `pattern`")
                            : OkStatus();
  }
  if (settings["path"] && settings["file"]) {
    return SettingError("file", "with `pattern`, name the folder in `path` alone");
  }
  const std::string& pattern = settings["pattern"].text();
  const auto [folder, name] = SplitAtLastSlash(pattern);
  if (pattern.starts_with('"')) {
    return SettingError("pattern", "a pattern is plain text; compute its folder in `path`");
  }
  if (name.empty() || folder.find_first_of("*?") != std::string::npos) {
    return SettingError("pattern", "a pattern matches names within one folder, as `in/*.csv` does");
  }
  return OkStatus();
}

FileWatch::Wanted::Wanted(const Settings& settings)
    : connector(settings["connector"].connector()),
      path(settings[settings["path"] ? "path" : "file"].optional_expr()),
      pattern(settings["pattern"].text()),
      result_variable(settings["resultVar"].text()) {}

io::Task<StatusOr<std::unique_ptr<FileWatch>>> FileWatch::Make(const Wanted& wanted,
                                                               const Frame& frame) {
  FileRef file;
  if (wanted.path) {
    const FileSetting setting(wanted.connector, *wanted.path);
    CO_ASSIGN_OR_RETURN(file, co_await setting.Resolve(frame, !wanted.pattern.empty()));
  }
  if (!wanted.pattern.empty()) {
    const std::string folder = SplitAtLastSlash(wanted.pattern).first;
    const std::string whole = file.path.empty() ? folder : file.path + "/" + folder;
    CO_ASSIGN_OR_RETURN(file,
                        FileRef::Make(*frame.run, wanted.connector, whole.empty() ? "." : whole));
  }
  if (!wanted.connector) ShareLocalConnection(frame.run->project().directory, file);
  co_return std::make_unique<FileWatch>(wanted, std::move(file));
}

std::string FileWatch::Describe() const {
  if (wanted_.pattern.empty()) return "the file " + file_.label;
  return fmt::format("a file like \"{}\" in {}", SplitAtLastSlash(wanted_.pattern).second,
                     file_.label);
}

StatusOr<std::vector<io::FileInfo>> FileWatch::Find(io::FileAt at) const {
  if (!wanted_.pattern.empty())
    return io::ListMatching(at, SplitAtLastSlash(wanted_.pattern).second);
  ASSIGN_OR_RETURN(io::FileInfo info, at.system.Stat(at.path));
  if (info.is_directory) return Invalid("it is a folder; to wait for files in it, add `pattern`");
  info.name = SplitAtLastSlash(at.path).second;
  return std::vector{std::move(info)};
}

io::Task<StatusOr<bool>> FileWatch::Look(const Frame& frame) {
  CO_RETURN_IF_ERROR(co_await WithFile(frame, "look for", file_, [this](io::FileAt at) {
    StatusOr<std::vector<io::FileInfo>> found = Find(at);
    if (absl::IsNotFound(found.status())) found.emplace();
    RETURN_IF_ERROR(found.status());
    std::erase_if(*found, [](const io::FileInfo& file) { return file.is_directory; });
    const auto key = [](const io::FileInfo& f) { return std::tie(f.name, f.size, f.modified_at); };
    std::ranges::sort(*found, {}, key);
    settled_.clear();
    std::ranges::set_intersection(*found, seen_, std::back_inserter(settled_), {}, key, key);
    seen_ = *std::move(found);
    return OkStatus();
  }));
  co_return !settled_.empty();
}

void FileWatch::Deliver(Frame& frame) const {
  const auto& [connector, path, pattern, result_variable] = wanted_;
  if (pattern.empty() && result_variable.empty()) return;
  const std::string folder = pattern.empty() ? SplitAtLastSlash(file_.path).first : file_.path;
  SetVariableOrBody(result_variable, ListingOf(folder, settled_), frame);
}

}  // namespace cronwright::blocks
