#pragma once

#include <string_view>

namespace gpumeter {

/// Gives back the memory that only starting up has used: free heap, and the pages of code and constants of the program
/// or library whose path contains `name` (the program itself if that is empty). Those still needed fault back in.
void shed_startup_pages(std::string_view name = {});

/// For a process that will never use TLS.
void shed_openssl();

}  // namespace gpumeter
