# The toolchain file of tools/package.sh: conda-forge's GCC, whose sysroot is glibc 2.28, and the archives that the
# ordinary build links, copied away from the host's glibc.
set(GPUMETER_RELEASE ON)
set(conda "$ENV{GPUMETER_TOOLCHAIN}")
set(libraries "$ENV{GPUMETER_LIBRARIES}/usr")

set(CMAKE_CXX_COMPILER "${conda}/bin/x86_64-conda-linux-gnu-g++")
# Assertions name their header. Warnings are left to the ordinary build, as this compiler adds false ones.
set(CMAKE_CXX_FLAGS_INIT "-isystem ${libraries}/include/x86_64-linux-gnu -ffile-prefix-map=${conda}=toolchain -w")
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(CMAKE_PREFIX_PATH "${libraries}")
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)

# conda's own specs would add its folder to the run-time search path.
file(GLOB specs "${conda}/lib/gcc/*/*/builtin.specs")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-specs=${specs}")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "-specs=${specs} -static-libstdc++ -static-libgcc")

# conda's archive of yaml-cpp, unlike Debian's, can go into the simulator.
set(yaml_INCLUDE "${conda}/include" CACHE PATH "")
set(yaml_LIBRARY "${conda}/lib/libyaml-cpp.a" CACHE FILEPATH "")
set(yaml_shared "${yaml_LIBRARY}" CACHE FILEPATH "")
