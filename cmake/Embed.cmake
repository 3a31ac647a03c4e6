# gpumeter_embed(VARIABLE TYPE FUNCTION GLOB) appends to VARIABLE the source of a function that returns a span of TYPE:
# the name and the text of each file.
function(gpumeter_embed variable type function pattern)
  file(GLOB files CONFIGURE_DEPENDS "${pattern}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(source "${${variable}}std::span<const ${type}> ${function}() {\n  static constexpr ${type} files[] = {\n")
  foreach(file ${files})
    get_filename_component(name "${file}" NAME_WLE)
    file(READ "${file}" text)
    string(APPEND source "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(${variable} "${source}  };\n  return files;\n}\n" PARENT_SCOPE)
endfunction()

# Adds `functions` to `target` as a source that is compiled again only when it changes.
function(gpumeter_embedded_source target header namespace functions)
  set(path "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded")
  file(WRITE "${path}.draft" "#include \"${header}\"\nnamespace ${namespace} {\n${functions}}\n")
  configure_file("${path}.draft" "${path}.cpp" COPYONLY)
  target_sources(${target} PRIVATE "${path}.cpp")
endfunction()
