#pragma once

namespace gpumeter::probe {

/// The child process that the agent starts as `gpumeter probe`. It ends when its parent does.
[[noreturn]] void main();

}  // namespace gpumeter::probe
