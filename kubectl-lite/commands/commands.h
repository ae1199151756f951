#pragma once

#include <vector>

#include "kubectl-lite/command.h"

// Each file here adds its rows to the table of commands.
namespace skiff::lite {

void AddGetCommand(std::vector<Command>& commands);
void AddDescribeCommand(std::vector<Command>& commands);
void AddEventsCommand(std::vector<Command>& commands);
void AddLogsCommand(std::vector<Command>& commands);
void AddTopCommands(std::vector<Command>& commands);
void AddApplyCommands(std::vector<Command>& commands);
void AddCreateCommands(std::vector<Command>& commands);
void AddDeleteCommand(std::vector<Command>& commands);
void AddEditCommands(std::vector<Command>& commands);
void AddDrainCommands(std::vector<Command>& commands);
void AddRolloutStatusCommand(std::vector<Command>& commands);
void AddRolloutCommands(std::vector<Command>& commands);
void AddControlCommands(std::vector<Command>& commands);
void AddAboutCommands(std::vector<Command>& commands);

}  // namespace skiff::lite
