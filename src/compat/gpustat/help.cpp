#include "compat/gpustat/options.hpp"

namespace gpumeter::compat::as_gpustat {

std::string_view help() {
  return R"(gpumeter, standing in for gpustat: a line for each GPU, with its processes.
Usage: gpustat [FLAGS]

Columns:
  -a, --show-all                    the same as -cupF -e -P
  -F, --show-fan-speed, --show-fan  the fan
  -e, --show-codec [enc|dec]        the load of the encoder and the decoder, or of one
  -P, --show-power [draw|limit]     the power drawn, with its limit unless the value is draw
  --gpuname-width N                 fit names into N columns; 0 leaves them out

Processes:
  -c, --show-cmd                    the program, in place of the user
  -u, --show-user                   the user, even with -c
  -p, --show-pid                    the pid
  -f, --show-full-cmd               a line each, with CPU, host memory and the command line
  --no-processes                    leave them out

Output:
  --id N[,N...]                     only the GPUs with these indexes
  -i, --interval, --watch [SECONDS] redraw the whole screen, each second or this often
  --json                            everything, as JSON
  --no-header                       without the host, the time and the driver
  --color, --force-color            colour, even into a pipe
  --no-color                        no colour, even on a terminal
  --debug                           say on standard error why each unknown value is unknown
  -v, --version
  -h, --help

gpumeter's own:
  --timeout DURATION                how long the driver may take to start; 20s
  --demo [SCENARIO]                 read the simulator, not a driver
  --nvml-library, --path.rootfs, --path.procfs, --path.sysfs
                                    see `gpumeter status --help`
)";
}

}  // namespace gpumeter::compat::as_gpustat
