#include "cli/manual.h"

#include <functional>

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace cronwright::cli {
namespace {

// Visits each command with the words that name it, a parent before its subcommands.
void Walk(const Command& command, const std::string& path,
          const std::function<void(const Command&, const std::string& path)>& visit) {
  visit(command, path);
  for (const Command& sub : command.subcommands) Walk(sub, path + " " + sub.name, visit);
}

std::string Spelling(const Option& option) {
  return absl::StrReplaceAll(option.names, {{",", ", "}}) +
         (option.value.empty() ? "" : " " + option.value);
}

std::string Usage(const Command& command, const std::string& path) {
  std::string usage = path;
  if (!command.subcommands.empty()) usage += command.run ? " [COMMAND]" : " COMMAND";
  for (const Option& option : command.options) {
    const std::string word = Spelling(option) + (option.repeats ? "..." : "");
    if (option.required) usage += " " + word;
    if (!option.required && option.is_positional()) usage += " [" + word + "]";
  }
  return usage;
}

std::string Roff(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
}

constexpr char kCompletion[] = R"sh(_cronwright_words() {{
  local command=cronwright word words
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    case "$command $word" in
      {paths}) command="$command $word" ;;
    esac
  done
  case "$command" in
{cases}  esac
  # Where nothing is offered, the shell completes the names of files.
  [[ ${{COMP_WORDS[COMP_CWORD]}} == -* ]] || words=${{words%%--*}}
  COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _cronwright_words cronwright)sh";

}  // namespace

std::string CommandsMarkdown(const Command& program) {
  std::string page = "# Commands\n\nThis page is the output of `cronwright manual commands`.\n";
  Walk(program, program.name, [&](const Command& command, const std::string& path) {
    page += fmt::format("\n## {}\n\n{}\n", Usage(command, path), command.summary);
    if (!command.options.empty()) page += "\n| Argument | Meaning |\n|---|---|\n";
    for (const Option& option : command.options) {
      page += fmt::format("| `{}` | {} |\n", Spelling(option), option.explanation());
    }
    page += fmt::format("\n```sh\ncronwright {}\n```\n", Join(command.examples, "\ncronwright "));
  });
  return std::string(Trim(page));
}

std::string ManPage(const Command& program) {
  std::string page =
      fmt::format(".TH CRONWRIGHT 1\n.SH NAME\ncronwright \\- {}\n.SH COMMANDS\n", program.summary);
  Walk(program, program.name, [&](const Command& command, const std::string& path) {
    page += fmt::format(".SS {}\n{}\n", Roff(Usage(command, path)), Roff(command.summary));
    for (const Option& option : command.options) {
      page += fmt::format(".TP\n.B {}\n{}\n", Roff(Spelling(option)), Roff(option.explanation()));
    }
    page += ".PP\n.EX\n";
    for (const std::string& example : command.examples)
      page += Roff("cronwright " + example) + "\n";
    page += ".EE\n";
  });
  return page +
         ".SH EXIT STATUS\n0 when done, 1 when a run or an operation failed, 2 for invalid input.\n"
         ".SH SEE ALSO\nThe manual in\n.IR /usr/share/doc/cronwright .";
}

std::string CompletionScript(const Command& program, bool for_zsh) {
  std::vector<std::string> paths;
  std::string cases;
  Walk(program, program.name, [&](const Command& command, const std::string& path) {
    std::string words;
    for (const Command& sub : command.subcommands) words += sub.name + " ";
    for (const Option& option : command.options) {
      if (!option.is_positional() && &command != &program) words += option.key() + " ";
    }
    paths.push_back("'" + path + "'");
    cases += fmt::format("    {}) words='{}--store --help' ;;\n", paths.back(), words);
  });
  const std::string script =
      fmt::format(kCompletion, fmt::arg("paths", Join(paths, " | ")), fmt::arg("cases", cases));
  if (!for_zsh) return script;
  return "#compdef cronwright\nautoload -Uz bashcompinit && bashcompinit\n" + script +
         "\n# When zsh loads this file to complete a word, that word is still to be completed.\n"
         "[[ -z $compstate ]] || _bash_complete -o default -F _cronwright_words";
}

}  // namespace cronwright::cli
