add_executable(fuzz fuzz.cpp)
target_link_libraries(fuzz PRIVATE views sim)
# Any compiler can lint the file. Only Clang can link it.
set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
