#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "config/context.h"
#include "expr/program.h"

namespace cronwright::config {

/// The names of one kind, such as connectors, each with what it stands for.
template <typename T>
class NameTable {
 public:
  NameTable(std::string_view kind, Reporter& report) : kind_(kind), report_(report) {}

  /// Reports a name that is taken, and then returns false.
  bool Declare(const Node& at, const std::string& name, T value) {
    const auto [place, is_new] = names_.try_emplace(name, Declared{at, std::move(value)});
    if (!is_new) {
      report_.Error(at, fmt::format("there is already a {} named {}", kind_, Quoted(name)),
                    fmt::format("rename one; the first is at {}", report_.Where(place->second.at)));
    }
    return is_new;
  }

  /// nullptr if the name is unknown. Valid until the next declaration.
  const T* Find(std::string_view name) const {
    const auto found = names_.find(absl::string_view(name.data(), name.size()));
    return found != names_.end() ? &found->second.value : nullptr;
  }

  /// The same, but reports an unknown name.
  const T* Use(const Node& at, std::string_view name) const {
    const T* value = Find(name);
    if (value == nullptr) report_.Error(at, UnknownMessage(name), UnknownHint(name));
    return value;
  }

  std::string UnknownMessage(std::string_view name) const {
    return fmt::format("there is no {} named {}", kind_, Quoted(name));
  }
  std::string UnknownHint(std::string_view name) const {
    const std::string hint = report_.Suggest(name, names_);
    return hint.empty() ? fmt::format("declare the {} at the top level of the file", kind_) : hint;
  }

 private:
  struct Declared {
    Node at;
    T value;
  };

  std::string_view kind_;
  Reporter& report_;
  absl::flat_hash_map<std::string, Declared> names_;
};

/// What the settings of a project can refer to, and what they were found to refer to.
class Symbols {
 public:
  explicit Symbols(const Context& context);

  /// Call before anything is compiled. `texts` are their sources, which must outlive this.
  void SetTemplates(const expr::TemplateSet& templates, std::vector<std::string_view> texts);
  const std::vector<std::string_view>& template_texts() const { return template_texts_; }
  const expr::Scope& block_scope() const { return scopes_[0]; }

  /// Equal sources share one program.
  StatusOr<expr::Program> Compile(std::string_view source, bool is_payload);

  /// `connector` is null for one that could not be read, whose uses then get no further error.
  void DeclareConnector(const Node& at, const std::string& name, const Connector* connector);
  /// Adds an empty flow to the project. Reports a name that is taken or not allowed.
  Flow& DeclareFlow(const Node& at, const std::string& name);

  /// These take the name as a scalar, and report it if they return nullptr.
  const Connector* FindConnector(const Node& name, const std::vector<std::string>& types);
  const Flow* FindFlow(const Node& name);

  void NoteCredential(std::string_view text);
  void NoteSecret(std::string_view name);

 private:
  void NoteSecretCalls(std::string_view source);

  Context context_;
  expr::Scope scopes_[2];  // of blocks and of payloads, as are the programs
  absl::flat_hash_map<std::string_view, expr::Program> programs_[2];
  std::vector<std::string_view> template_texts_;
  NameTable<const Connector*> connectors_;
  NameTable<const Flow*> flows_;
  std::set<std::string, std::less<>> secrets_;
};

/// Why `name` cannot be that of a project or a flow; OK if it can.
Status CheckName(std::string_view kind, std::string_view name);

}  // namespace cronwright::config
