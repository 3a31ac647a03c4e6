find_package(GTest REQUIRED)
gpumeter_library(rapidcheck rapidcheck rapidcheck.h)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE agent export report rapidcheck GTest::gmock_main)
target_compile_options(unit_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(unit_tests PRIVATE SIMULATOR="$<TARGET_FILE:simulator>")
add_dependencies(unit_tests simulator)
add_test(NAME unit_tests COMMAND unit_tests)

# A driver from before most functions existed, in which they are really missing.
gpumeter_simulator(ancient_simulator "${CMAKE_CURRENT_BINARY_DIR}/ancient" "${CMAKE_CURRENT_SOURCE_DIR}/ancient.map")
