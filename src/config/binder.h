#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "config/context.h"
#include "config/environment.h"
#include "config/keys.h"
#include "config/symbols.h"

namespace cronwright::config {

/// Where settings stand, which decides what their values may be.
enum class Site {
  kBlock,      // expressions see a block's variables
  kSource,     // expressions see a payload's variables
  kConnector,  // text may be `{secret: NAME}`
};

/// Checks YAML against declarations and makes Settings of it. It knows no file's layout. Errors go
/// to the report, and a value that has one is left absent.
class Binder {
 public:
  Binder(const Context& context, Symbols& symbols) : context_(context), symbols_(symbols) {}

  /// From here on `${NAME}` is substituted.
  void set_environment(Environment* environment) { environment_ = environment; }
  /// What reads the value of a kSteps setting.
  void set_step_reader(std::function<Steps(const Node&)> read) { read_steps_ = std::move(read); }

  /// All that is right in a map, even if the rest is not.
  Settings BindMap(const Node& map, const Form& form, Site site = Site::kBlock);
  Settings Bind(const Node& value, const SettingSpec& spec, Site site = Site::kBlock);

  /// The text under `key`; empty if it is absent or wrong.
  std::string Text(const Node& map, const std::string& key);
  /// As `body` and `vars` hold values.
  expr::Value Data(const Node& node);

 private:
  using Content = Settings::Content;

  std::optional<Node> Substitute(const Node& node, bool any_shape);
  Content BindContent(const Node& written, const SettingSpec& spec, Site site);
  Content BindOne(const Node& written, const SettingSpec& spec, Site site);
  Content BindObject(const Node& node, const SettingSpec& spec, Site site);
  Content BindScalar(const Node& scalar, const SettingSpec& spec, Site site);
  Content BindCollectionAsScalar(const Node& node, const SettingSpec& spec, Site site);
  const Settings& Fallback(const SettingSpec& spec, const Node& map, Site site);
  void ReportMissing(const Node& map, const Form& form, const SettingSpec& spec);

  Context context_;
  Symbols& symbols_;
  Environment* environment_ = nullptr;
  std::function<Steps(const Node&)> read_steps_;
  absl::flat_hash_map<const SettingSpec*, Settings> fallbacks_;
};

}  // namespace cronwright::config
