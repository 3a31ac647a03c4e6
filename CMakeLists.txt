cmake_minimum_required(VERSION 4.4)
project(gpumeter LANGUAGES CXX)

option(GPUMETER_TESTS "Build the unit tests" OFF)
set(GPUMETER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Libraries.cmake)
include(cmake/Embed.cmake)

function(gpumeter_reuse_headers target)
  if(NOT target STREQUAL "base" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM base)
  endif()
endfunction()

# One library for each folder of src/. What it links is what it may include.
function(gpumeter_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${name} PUBLIC ${ARGN})
  gpumeter_reuse_headers(${name})
endfunction()

gpumeter_folder(base fmt::fmt-header-only Boost::json Threads::Threads)
# Parsing these again for each file would be a third of the build. The lint goes without, and so finds a missing include.
target_precompile_headers(
  base PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <deque> <expected> <filesystem> <functional>
  <map> <memory> <mutex> <optional> <ranges> <set> <span> <string> <thread> <unordered_map> <variant> <vector>
  <fmt/format.h>)
gpumeter_folder(model base)
gpumeter_folder(net base bcrypt deflate nghttp2 OpenSSL::SSL yaml)
gpumeter_folder(nvml base ${CMAKE_DL_LIBS})
gpumeter_folder(probe model nvml yaml)
gpumeter_folder(ledger model)
gpumeter_folder(owners model net yaml)
gpumeter_folder(health model)
gpumeter_folder(agent probe ledger owners health)
add_subdirectory(web)
gpumeter_folder(export model health net web)
gpumeter_folder(push export)
gpumeter_folder(serve agent push)
gpumeter_folder(views serve curses terminfo)
gpumeter_folder(compat views re2)
gpumeter_folder(checks views re2)
gpumeter_folder(report views re2)
gpumeter_folder(cli checks compat report CLI11::CLI11)

gpumeter_embed(counters BuiltInCounters built_in_counters counters/*.csv)
gpumeter_embedded_source(export export/dcgm/counters.hpp gpumeter::dcgm "${counters}")

add_executable(gpumeter $<TARGET_OBJECTS:cli>)
target_link_libraries(gpumeter PRIVATE cli)
if(NOT GPUMETER_SANITIZE)
  target_link_options(gpumeter PRIVATE -static-libstdc++ -static-libgcc "-L${PROJECT_SOURCE_DIR}/cmake" -Tlayout.ld)
  file(GLOB scripts cmake/*.ld)
  set_target_properties(gpumeter PROPERTIES LINK_DEPENDS "${scripts}")
endif()

add_subdirectory(sim)

include(cmake/Install.cmake)
if(GPUMETER_RELEASE)
  include(cmake/Package.cmake)
endif()

if(GPUMETER_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
