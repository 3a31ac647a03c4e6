# The binary finds the simulator by this layout, so the folders are fixed below the prefix.
install(TARGETS gpumeter DESTINATION bin)
install(TARGETS simulator LIBRARY DESTINATION lib/gpumeter/sim NAMELINK_SKIP)
install(DIRECTORY counters DESTINATION share/gpumeter)
install(FILES deploy/systemd/gpumeter.service DESTINATION lib/systemd/system)
install(FILES LICENSE DESTINATION share/doc/gpumeter)

# A link for each tool that the binary can stand in for, in a folder of their own, since the originals may be installed.
install(CODE [[
  execute_process(COMMAND "$<TARGET_FILE:gpumeter>" as --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*Tools: " "" help "${help}")
  string(REGEX MATCHALL "[^ ,\n]+" tools "${help}")
  set(links "${CMAKE_INSTALL_PREFIX}/lib/gpumeter/links")
  file(MAKE_DIRECTORY "$ENV{DESTDIR}${links}")
  foreach(tool ${tools})
    file(CREATE_LINK ../../../bin/gpumeter "$ENV{DESTDIR}${links}/${tool}" SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${links}/${tool}")
  endforeach()
]])
