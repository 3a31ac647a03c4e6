file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sim OBJECT ${sources})
gpumeter_reuse_headers(sim)

# Scenarios and cards are compiled in, so that the library works wherever it is copied.
gpumeter_embed(built_in BuiltIn built_in_scenarios scenarios/*.yaml)
gpumeter_embed(built_in BuiltIn built_in_cards cards/*.yaml)
gpumeter_embedded_source(sim sim/scenario.hpp gpumeter::sim "${built_in}")

target_include_directories(sim PUBLIC "${PROJECT_SOURCE_DIR}")
# Debian's archive of yaml-cpp cannot go into a shared library.
find_library(yaml_shared NAMES yaml-cpp REQUIRED)
target_include_directories(sim PRIVATE "${yaml_INCLUDE}")
target_link_libraries(sim PUBLIC nvml "${yaml_shared}")

# A libnvidia-ml.so.1 in `folder` that exports what the version script lists.
function(gpumeter_simulator target folder exports)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE sim)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${folder}"
                                             LINK_DEPENDS "${exports}")
endfunction()

gpumeter_simulator(simulator "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_dependencies(gpumeter simulator)
