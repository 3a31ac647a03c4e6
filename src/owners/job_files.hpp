#pragma once

#include "owners/poller.hpp"

namespace gpumeter::owners {

/// Reads the folder in which a prolog keeps a file for each GPU or slice, with a job's id on each line.
Poller<JobFiles>::Outcome poll_job_files(Context& context);

}  // namespace gpumeter::owners
