#pragma once

// A week of samples is too much to fetch, and most of them say nothing: while an account lives on, its last value in a
// window stands for all the others. This says where that is enough.

#include <span>
#include <vector>

#include "report/history.hpp"
#include "report/period.hpp"

namespace gpumeter::report {

constexpr Seconds window_length = 7200;

/// Adjoining windows over the period and a little more. The first and the last, which hold the period's ends, are to be
/// read whole. The others end on multiples of `window_length` where they can, since a caching proxy would move them
/// there.
std::vector<Period> windows_of(Period period);

/// The indexes of the inner windows whose last values do not follow from those of their neighbours. `history` has those
/// values at the ends of their windows.
std::vector<std::size_t> doubtful_windows(const History& history, std::span<const Period> windows);

}  // namespace gpumeter::report
