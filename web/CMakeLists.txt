file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/files.cpp" "#include \"export/web_files.hpp\"\nstd::span<const gpumeter::WebFile> gpumeter::web_files() { return {}; }\n")
add_library(web STATIC "${CMAKE_CURRENT_BINARY_DIR}/files.cpp")
target_include_directories(web PRIVATE "${PROJECT_SOURCE_DIR}/src")
