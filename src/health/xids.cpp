#include "health/xids.hpp"

#include <algorithm>

namespace gpumeter::health {
namespace {

using enum Action;

// The actions follow NVIDIA's catalogue of XIDs. The blame is the usual one, and a judgement.
constexpr auto known = std::to_array<std::pair<unsigned, XidMeaning>>({
    {8, {"The GPU stopped on a command", "application", restart_application}},
    {13, {"A kernel raised an exception", "application", restart_application}},
    {31, {"A kernel used a bad address", "application", restart_application}},
    {32, {"A bad command stream", "driver", restart_application}},
    {43, {"A channel was stopped after a fault", "application", none}},
    {45, {"Clean-up after a kill or another XID", "secondary", none}},
    {46, {"The GPU timed out", "driver", reset}},
    {48, {"An uncorrected memory error", "hardware", reset}},
    {54, {"A power cable is missing", "hardware", reboot}},
    {62, {"A microcontroller halted", "firmware", reset}},
    {63, {"A memory row or page will be retired at the next reset", "hardware", none, true}},
    {64, {"A memory row or page could not be retired", "hardware", replace}},
    {68, {"A video decoder fault", "application", restart_application}},
    {69, {"A graphics class error", "application", restart_application}},
    {74, {"An NVLink fault", "link", reset}},
    {79, {"The GPU has fallen off the bus", "hardware", reboot}},
    {92, {"Many corrected memory errors", "hardware", none}},
    {94, {"A memory error that hit one application", "hardware", restart_application, true}},
    {95, {"A memory error that was not contained", "hardware", reset}},
    {109, {"A context switch timed out", "driver", reset}},
    {110, {"A security fault has locked the GPU", "hardware", reset}},
    {119, {"The GPU's firmware does not answer", "firmware", reset}},
    {120, {"The GPU's firmware crashed", "firmware", reset}},
    {136, {"An NVLink failed to train", "link", reset}},
    {140, {"A memory error that was not recovered", "hardware", reset}},
    {143, {"The GPU failed to start", "hardware", reset}},
    {154, {"The driver's recovery action changed", "secondary", none}},
    {158, {"A fatal timeout", "driver", reset}},
    {171, {"An uncorrected DRAM error", "hardware", reset}},
    {172, {"An uncorrected SRAM error", "hardware", reset}},
});

}  // namespace

XidMeaning meaning_of(unsigned xid, bool fatal) {
  if (xid >= 144 && xid <= 150) return {"An NVLink fault", "link", fatal ? reset : none};
  const auto* found = std::ranges::find(known, xid, &std::pair<unsigned, XidMeaning>::first);
  return found != known.end() ? found->second : XidMeaning{"See NVIDIA's catalogue of XIDs", "unknown", none};
}

}  // namespace gpumeter::health
