#include "cli/completion.h"

#include "base/text.h"

namespace cronwright::cli {
namespace {

// Only the program's own words pass through `compgen -W`, which expands what it is given.
constexpr char kScript[] = R"sh(_cronwright_words() {{
  local command=cronwright typed=${{COMP_WORDS[COMP_CWORD]}} last= word store= options words flows
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    [[ $last == --store ]] && store=--store=$word
    case "$command $word" in
      {paths}) command="$command $word" ;;
    esac
    last=$word
  done
  case "$command" in
{commands}  esac
  case "$command $last" in
{values}  esac
  [[ $typed == -* ]] && words=$options flows=
  # Where nothing is offered, the shell completes the names of files.
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
  [[ -n $flows ]] || return 0
  while IFS= read -r word; do
    [[ $typed == */* || ${{word#*/}} != "$typed"* ]] || word=${{word#*/}}
    [[ $word == "$typed"* ]] && COMPREPLY+=("$(printf %q "$word")")
  done < <(cronwright status ${{store:+"$store"}} 2>/dev/null | sed '1,/^FLOW /d; s/  .*//')
  return 0
}}
complete -o default -F _cronwright_words cronwright)sh";

std::string Offer(const std::string& pattern, const std::string& words, bool flows) {
  return fmt::format("    {}) words='{}' flows={}", pattern, words, flows ? "yes" : "");
}

}  // namespace

std::string CompletionScript(const Command& program, bool for_zsh) {
  std::vector<std::string> paths;
  std::string commands;
  std::string values;
  Walk(program, program.name, [&](const Command& command, const std::string& path) {
    std::vector<std::string> words;
    words.reserve(command.subcommands.size());
    for (const Command& sub : command.subcommands) words.push_back(sub.name);
    std::string options = &command == &program ? "--version " : "--store ";
    bool flows = false;
    for (const Option& option : command.options) {
      if (option.is_positional()) {
        if (!option.choices.empty()) words.push_back(option.choices);
        flows |= option.names.ends_with("FLOW");
        continue;
      }
      options += option.key() + " ";
      if (option.value.empty() || &command == &program) continue;
      values += Offer(fmt::format("'{} {}'", path, option.key()), option.choices,
                      option.value == "FLOW") +
                " ;;\n";
    }
    paths.push_back("'" + path + "'");
    commands += fmt::format("{} options='{}--help' ;;\n",
                            Offer(paths.back(), Join(words, " "), flows), options);
  });
  values += Offer("*' --store'", "", false) + " ;;\n";
  std::string script = fmt::format(kScript, fmt::arg("paths", Join(paths, " | ")),
                                   fmt::arg("commands", commands), fmt::arg("values", values));
  if (!for_zsh) return script;
  return "#compdef cronwright\nautoload -Uz bashcompinit && bashcompinit\n" + script +
         "\n# When zsh loads this file to complete a word, that word is still to be completed.\n"
         "[[ -z $compstate ]] || _bash_complete -o default -F _cronwright_words";
}

}  // namespace cronwright::cli
