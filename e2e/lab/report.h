#pragma once

#include <string>

#include "e2e/lab/cell.h"

namespace skiff::lab {

enum class Markup { kPlain, kMarkdown };

// Latency is the one figure that differs from run to run, so the recorded forms leave it out.
enum class Latency { kShown, kLeftOut };

// A mark for each cell.
std::string Summary(const Matrix& matrix, Markup markup);
// A table for each scenario, with every figure.
std::string Details(const Matrix& matrix, Markup markup, Latency latency);
// Every figure, and each cell's trace as the dashboard plays it.
std::string MatrixJson(const Matrix& matrix, Latency latency);

}  // namespace skiff::lab
