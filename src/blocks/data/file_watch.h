#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "blocks/data/file_ref.h"

namespace cronwright::blocks {

/// The files that a `wait` is for, and what its latest look saw of them.
class FileWatch {
 public:
  /// The settings of a `wait`, which all its runs share.
  struct Wanted {
    static Status Check(const Settings& settings);
    explicit Wanted(const Settings& settings);

    const Connector* connector;
    std::optional<expr::Program> path;
    /// With its folder, if it has one.
    std::string pattern;
    std::string result_variable;
  };

  /// `wanted` must outlive it.
  static io::Task<StatusOr<std::unique_ptr<FileWatch>>> Make(const Wanted& wanted,
                                                             const Frame& frame);
  FileWatch(const Wanted& wanted, FileRef file) : wanted_(wanted), file_(std::move(file)) {}

  FileConnection& connection() const { return *file_.connection; }
  /// To follow "waiting for".
  std::string Describe() const;
  /// Whether any file is as it was at the look before.
  io::Task<StatusOr<bool>> Look(const Frame& frame);
  /// Puts the list of those in the message, if the settings ask for it.
  void Deliver(Frame& frame) const;

 private:
  StatusOr<std::vector<io::FileInfo>> Find(io::FileAt at) const;

  const Wanted& wanted_;
  /// With a pattern, its folder.
  FileRef file_;
  /// Both are sorted by name.
  std::vector<io::FileInfo> seen_;
  std::vector<io::FileInfo> settled_;
};

}  // namespace cronwright::blocks
