#include "config/symbols.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "model/variables.h"

namespace cronwright::config {
namespace {

constexpr size_t kMaxNameBytes = 250;

}  // namespace

Symbols::Symbols(const Context& context)
    : context_(context), connectors_("connector", context.report), flows_("flow", context.report) {}

void Symbols::SetTemplates(const expr::TemplateSet& templates,
                           std::vector<std::string_view> texts) {
  scopes_[0] = expr::Scope(BlockVariableNames(), templates);
  scopes_[1] = expr::Scope(PayloadVariableNames(), templates);
  template_texts_ = std::move(texts);
  for (std::string_view text : template_texts_) NoteSecretCalls(text);
}

StatusOr<expr::Program> Symbols::Compile(std::string_view source, bool is_payload) {
  auto& programs = programs_[is_payload];
  if (const auto found = programs.find(source); found != programs.end()) return found->second;
  ASSIGN_OR_RETURN(expr::Program program, expr::Program::Compile(source, scopes_[is_payload]));
  programs.emplace(program.source(), program);
  NoteSecretCalls(source);
  return program;
}

void Symbols::NoteSecretCalls(std::string_view source) {
  constexpr std::string_view kCall = "secret(";
  for (size_t at = 0; (at = source.find(kCall)) != std::string_view::npos;) {
    source = Trim(source.substr(at + kCall.size()));
    if (!source.starts_with('"') && !source.starts_with('\'')) continue;
    const size_t end = source.find(source[0], 1);
    if (end != std::string_view::npos && Trim(source.substr(end + 1)).starts_with(')')) {
      NoteSecret(source.substr(1, end - 1));
    }
  }
}

void Symbols::DeclareConnector(const Node& at, const std::string& name,
                               const Connector* connector) {
  connectors_.Declare(at, name, connector);
}

Flow& Symbols::DeclareFlow(const Node& at, const std::string& name) {
  Flow& flow = context_.project.flows.emplace_back();
  flow.name = name;
  if (name.empty()) return flow;
  if (const Status status = CheckName("flow", name); !status.ok())
    context_.report.Error(at, status);
  if (flows_.Declare(at, name, &flow)) context_.project.flows_by_name.emplace(name, &flow);
  return flow;
}

const Connector* Symbols::FindConnector(const Node& name, const std::vector<std::string>& types) {
  const Connector* const* found = connectors_.Use(name, name.text());
  if (found == nullptr || *found == nullptr) {
    context_.report.FailQuietly();
    return nullptr;
  }
  const std::string& type = (*found)->type->name;
  if (types.empty() || std::ranges::count(types, type) > 0) return *found;
  context_.report.Error(name,
                        fmt::format("the connector {} is of type {}", Quoted(name.text()), type),
                        fmt::format("name one of type {}", ListInWords(types, "or")));
  return nullptr;
}

const Flow* Symbols::FindFlow(const Node& name) {
  const Flow* const* found = flows_.Use(name, name.text());
  return found != nullptr ? *found : nullptr;
}

void Symbols::NoteCredential(std::string_view text) {
  if (text.empty()) return;
  context_.project.credentials.emplace_back(text);
  context_.report.NoteCredential(std::string(text));
}

void Symbols::NoteSecret(std::string_view name) {
  if (!name.empty() && secrets_.emplace(name).second) {
    context_.project.secret_names.emplace_back(name);
  }
}

Status CheckName(std::string_view kind, std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes) {
    return Invalid("the name of a {} must have 1 to {} bytes", kind, kMaxNameBytes);
  }
  const auto bad = std::ranges::find_if(
      name, [](char c) { return c == '/' || c == '*' || absl::ascii_iscntrl(c); });
  if (bad == name.end()) return OkStatus();
  return ToStatus({fmt::format("the name of a {} cannot hold /, * or a control character", kind),
                   static_cast<size_t>(bad - name.begin()), 1, "use - or _ in its place"});
}

}  // namespace cronwright::config
