#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/context.h"

namespace cronwright::config::concord {

/// Whether a file has the shape of Concord's and not of ours.
bool IsConcordFile(const Node& root);

/// `concord.yml` or one of its spellings, in a project that is a directory; otherwise empty.
std::string RootFileName(FileSet& files);

/// The files below `concord/` that go with a root file, in order.
std::vector<std::string> FurtherFileNames(const Node& root, FileSet& files);

/// Fills in the project. The root file comes last.
void ReadConcord(std::span<const Node> roots, const Context& context);

/// The same for files with no root among them. Each has its own runtime, arguments and profiles,
/// and calls only its own flows.
void ReadSeparateFiles(std::span<const Node> roots, const Context& context);

/// An error for each file in `flows/` and `profiles/`, which runtime v1 would load too.
void RefuseOldFolders(const Node& root, const Context& context);

}  // namespace cronwright::config::concord
