#pragma once

#include <memory>
#include <utility>

#include "model/block.h"
#include "model/catalog.h"

namespace cronwright::config {

/// Keeps its settings for a test to look at.
struct RecordingBlock : Block {
  explicit RecordingBlock(Settings settings) : settings(std::move(settings)) {}
  io::Task<Status> Execute(Frame& /*frame*/) const override { co_return OkStatus(); }

  static StatusOr<std::unique_ptr<const Block>> Create(const Settings& settings) {
    if (settings["path"].text().starts_with("..")) {
      return SettingError("path", "the path leaves the base URL; start it with /");
    }
    return std::unique_ptr<const Block>(std::make_unique<RecordingBlock>(settings));
  }

  Settings settings;
};

/// For tests, fuzzing and benchmarks: has every kind and shape of setting.
inline const Catalog& TestCatalog() {
  using enum SettingKind;
  using enum SettingShape;
  constexpr auto create = RecordingBlock::Create;
  static const Catalog kCatalog{
      .blocks =
          {
              {"log",
               "Logs.",
               {{"message", kExpr},
                {.name = "level", .fallback = "info", .choices = {"debug", "info", "warn"}},
                {"full", kBool}},
               create},
              {"shell",
               "Runs a command.",
               {{"command", kLiteral, kOne, true}, {"env", kExpr, kMap}},
               create},
              {"set-variable",
               "Sets.",
               {{"name", kText, kOne, true}, {"value", kExpr, kOne, true}},
               create},
              {"rest",
               "Calls.",
               {{.name = "connector", .kind = kConnector, .choices = {"http-client"}},
                {"method"},
                {"path"},
                {"body", kExpr},
                {"query", kExpr, kMap}},
               create,
               absl::Seconds(30)},
              {"if",
               "Branches.",
               {{"condition", kExpr, kOne, true}, {"then", kSteps}, {"else", kSteps}},
               create},
              {"fork", "Forks.", {{"branches", kSteps, kList}}, create},
              {"flow-ref", "Calls a flow.", {{"flow", kFlow, kOne, true}}, create},
              {"render", "Renders.", {{"id", kTemplate}, {"data", kData}}, create},
              {"get", "Reads.", {}, create, {}, BlockType::State::kReads},
              {"put", "Writes.", {}, create, {}, BlockType::State::kWrites},
          },
      .connectors = {{"http-client",
                      "Speaks HTTP.",
                      {{"baseURL", kText, kOne, true},
                       {"port", kInt},
                       {"headers", kText, kMap},
                       {"scopes", kText, kList},
                       {"limit", kSize, kOne, false, "1MiB"},
                       {.name = "auth", .kind = kObject, .fields = {{"token", kCredential}}}},
                      [](const Settings& settings) {
                        const std::string& url = settings["baseURL"].text();
                        if (url.empty() || url.starts_with("http")) return OkStatus();
                        return SettingError("baseURL", "\"" + url + "\" is not a URL");
                      }}},
  };
  return kCatalog;
}

}  // namespace cronwright::config
