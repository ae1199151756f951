#pragma once

#include <optional>
#include <string>
#include <vector>

#include "e2e/lab/scenario.h"

namespace skiff::lab {

// What was observed of one design in one scenario. All but the counts of interleavings describe one run: the first
// that ended badly, or else the first.
struct Cell {
  Verdict verdict;
  // Whether the reply itself said what became of the template. Nothing where nobody called.
  std::optional<bool> caller_learned;
  std::vector<std::string> spec_writers;  // Of the workload, in the order of their first writes.
  int requests = 0;                       // The caller's.
  int writes = 0;                         // Everyone's, to the workload, its ReplicaSets and their pods.
  int64_t generations = 0;
  Duration latency{};
  int interleavings = 0;
  int bad_interleavings = 0;
  bool exhaustive = true;  // False if there are more than were played.

  v1::History earlier;  // The writes that set the scene.
  v1::History history;
  std::vector<Note> notes;
};

// Plays the scenario once for each order in which its steps can fall, each time on a fresh cluster. Only a good
// cell needs them all, so a bad one ends after fifty.
Cell Observe(const Scenario& scenario, const Design& design, bool fixes);

struct Row {
  const Scenario* scenario;
  std::vector<std::optional<Cell>> cells;  // One for each design; nothing where it does not apply.
};

struct Matrix {
  std::vector<Design> designs;
  std::vector<Row> rows;
};

Matrix ObserveAll(std::span<const Scenario> scenarios, std::span<const Design> designs, bool fixes);

}  // namespace skiff::lab
