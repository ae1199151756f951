#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "kubectl-lite/command.h"

namespace skiff::client {
class Client;
class Controls;
}  // namespace skiff::client

namespace skiff::lite {

struct Environment {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  int columns = 0;  // Of the terminal; 0 if `out` is not one.
  bool color = false;
  // A cluster to use in place of the kubeconfig's.
  client::Client* client = nullptr;
  client::Controls* controls = nullptr;
};

// Runs one command line, without the program's name, and returns its exit status.
int Run(const std::vector<std::string>& words, const Environment& environment);

// In the order in which help lists them.
std::span<const Command> Commands();

}  // namespace skiff::lite
