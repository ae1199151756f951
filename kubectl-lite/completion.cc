#include "kubectl-lite/completion.h"

#include <set>
#include <sstream>

#include "base/text.h"
#include "kubectl-lite/targets.h"

namespace skiff::lite {
namespace {

// Bash breaks words at "=" and ":", so the line is split afresh, and what it holds to be earlier words is cut off.
constexpr std::string_view kBashCompletion = R"sh(_kubectl_lite() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]#"${words[-1]%"$2"}"}")
}
complete -o default -F _kubectl_lite kubectl-lite
)sh";

constexpr std::string_view kZshCompletion = R"sh(#compdef kubectl-lite
_kubectl-lite() {
  local -a found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _kubectl-lite ]]; then _kubectl-lite "$@"; else compdef _kubectl-lite kubectl-lite; fi
)sh";

constexpr std::string_view kFishCompletion = R"sh(function __kubectl_lite_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l found ($words[1] __complete $words[2..-1] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c kubectl-lite -f -a '(__kubectl_lite_complete)'
)sh";

using Words = std::vector<std::string>;

Result<Words> NamesOfType(Session& session, std::string_view type) {
  Words names;
  const Target target = SKIFF_TRY(ReadTargets(session, {std::string(type)})).front();
  for (const Object& object : SKIFF_TRY(Fetch(session, target))) names.emplace_back(object.meta().name());
  return names;
}

Words Prefixed(std::string_view prefix, Words words) {
  for (std::string& word : words) word.insert(0, prefix);
  return words;
}

Words FlagValues(Session& session, const Flag& flag) {
  if (flag.name == "namespace") return NamesOfType(session, "namespaces").value_or({});
  const std::vector<std::string_view> choices = flag.Choices();
  return {choices.begin(), choices.end()};
}

Words FlagNames(const Command* command) {
  Words names;
  for (const std::span<const Flag> flags : {command ? command->flags : std::span<const Flag>(), GlobalFlags()}) {
    for (const Flag& flag : flags) names.push_back(fmt::format("--{}", flag.name));
  }
  return names;
}

Words NextCommandWords(const Arguments& arguments) {
  std::string spelt = arguments.command ? fmt::format("{} ", arguments.command->name) : "";
  for (const std::string& word : arguments.operands) spelt += word + " ";
  Words words;
  for (const Command& command : Commands()) {
    if (command.name.starts_with(spelt)) words.emplace_back(Cut(command.name.substr(spelt.size()), ' ').first);
  }
  return words;
}

Result<Words> ObjectWords(Session& session, std::string_view partial) {
  if (const size_t slash = partial.find('/'); slash != std::string_view::npos) {
    return Prefixed(partial.substr(0, slash + 1), SKIFF_TRY(NamesOfType(session, partial.substr(0, slash))));
  }
  const Words& operands = session.arguments().operands;
  if (!operands.empty() && operands[0].find('/') == std::string::npos) return NamesOfType(session, operands[0]);
  Words types;
  for (const api::Resource& resource : api::BuiltinResources()) types.push_back(resource.id.name);
  if (!session.Connect().ok()) return types;
  for (const api::Resource* resource : session.Discover().value_or({})) types.push_back(resource->id.name);
  return types;
}

Result<Words> OperandWords(Session& session, Operands operands, std::string_view partial) {
  if (operands == Operands::kOther) return Words();
  if (operands == Operands::kObjects) return ObjectWords(session, partial);
  if (operands == Operands::kPods) return NamesOfType(session, "pods");
  SKIFF_TRY(session.Connect());
  const v1::ControlState state = SKIFF_TRY(session.controls().State());
  if (operands == Operands::kSnapshots) return Words(state.snapshots().begin(), state.snapshots().end());
  Words names;
  for (const v1::ControllerState& controller : state.controllers()) names.push_back(controller.name());
  return names;
}

Words Candidates(std::span<const std::string> before, std::string_view partial, const Environment& environment) {
  Result<Arguments> arguments = ParseArguments(Commands(), before);
  // The line does not parse if it ends in a flag that still needs its value.
  const bool after_flag = !arguments.ok() && !before.empty();
  if (after_flag) arguments = ParseArguments(Commands(), before.first(before.size() - 1));
  if (!arguments.ok()) return {};
  Session session(environment, *arguments);
  const Command* command = arguments->command;
  if (after_flag || (partial.starts_with("--") && partial.find('=') != std::string_view::npos)) {
    const Flag* flag = FindFlag(command, after_flag ? before.back() : partial);
    return flag ? Prefixed(after_flag ? "" : fmt::format("--{}=", flag->name), FlagValues(session, *flag)) : Words();
  }
  if (partial.starts_with('-')) return FlagNames(command);
  if (Words words = NextCommandWords(*arguments); !words.empty() || command == nullptr) return words;
  return OperandWords(session, command->operands, partial).value_or({});
}

}  // namespace

std::vector<std::string> Complete(std::span<const std::string> words, const Environment& environment) {
  if (words.empty()) return {};
  std::ostringstream discarded;
  const Environment quiet{environment.in, discarded, discarded, 0, false, environment.client, environment.controls};
  std::set<std::string> fitting;
  for (const std::string& word : Candidates(words.first(words.size() - 1), words.back(), quiet)) {
    // A name may hold almost anything, and bash puts a completion on the command line unquoted.
    const bool inert = word.find_first_of(" \"'`$\\;&|<>(){}[]*?!#~") == std::string::npos && Printable(word) == word;
    if (inert && word.starts_with(words.back())) fitting.insert(word);
  }
  return {fitting.begin(), fitting.end()};
}

Result<std::string> CompletionScript(std::string_view shell) {
  if (shell == "bash") return std::string(kBashCompletion);
  if (shell == "zsh") return std::string(kZshCompletion);
  if (shell == "fish") return std::string(kFishCompletion);
  return Misuse("there is completion for bash, zsh and fish, not \"{}\"", shell);
}

}  // namespace skiff::lite
