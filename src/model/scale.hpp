#pragma once

#include "model/readings.hpp"

namespace gpumeter {

/// The size of some other unit in base units. Dividing keeps 70123 mW at 70.123 W, where a factor of 0.001 would not.
struct Scale {
  double times = 1;
  double over = 1;

  Value operator()(Value raw) const { return raw ? Value(*raw * times / over) : raw; }
  double from_base(double value) const { return value * over / times; }
};

constexpr Scale percent{1, 100};
constexpr Scale milli{1, 1e3};
constexpr Scale nano{1, 1e9};
constexpr Scale kilo{1e3};
constexpr Scale mega{1e6};
constexpr Scale kibi{1024};
constexpr Scale mebi{1024 * 1024};

}  // namespace gpumeter
