#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "base/result.h"
#include "skiff/clusters/cluster.h"
#include "skiff/options.h"

// The flags that several commands share. What a flag sets must outlive the command.
namespace skiff {

// A flag whose text is read by `parse`, which returns the reason if it cannot be.
CLI::Option* AddParsed(CLI::App& command, const std::string& flag, const std::string& help,
                       const std::function<Result<>(const std::string&)>& parse);

template <typename T>
void AddChoice(CLI::App& command, const std::string& flag, T& target,
               const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  std::string current;
  for (const auto& [name, value] : choices) {
    names.push_back(name);
    if (value == target) current = name;
  }
  AddParsed(command, flag, help,
            [&target, choices, names](const std::string& text) -> Result<> {
              const auto found = std::ranges::find(names, text);
              if (found == names.end())
                return Fail(Reason::kBadRequest, "{:?} is not one of {}", text, fmt::join(names, ", "));
              target = choices[found - names.begin()].second;
              return {};
            })
      ->type_name(fmt::format("{}", fmt::join(names, "|")))
      ->default_str(current);
}

// For a flag that must mean the same from any folder. Leaves a URL as it is.
std::string AbsolutePath(const std::string& text);

// The defaults of a cluster that outlasts the command: the usual data folder and ports.
Options LastingOptions();

void AddServerFlags(CLI::App& command, Options& options);
void AddControllerFlags(CLI::App& command, Options& options);
// The controllers' flags, and those of the node and the clock.
void AddClusterFlags(CLI::App& command, Options& options);
void AddFixesFlag(CLI::App& command, Options& options);
void AddKubeconfigFlag(CLI::App& command, std::string& kubeconfig);
// The command must have --data-dir already.
void AddNameFlag(CLI::App& command, std::string& name, const std::string& help);

// --name and --data-dir, for a command that acts on a cluster that exists.
using ClusterFinder = std::function<Result<clusters::Cluster>()>;
ClusterFinder AddClusterChoiceFlags(CLI::App& command);

}  // namespace skiff
