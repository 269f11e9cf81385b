# Builds the example hosts against an installed liveconf:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(liveconf_examples C CXX)

set(LIVECONF_TARGET liveconf::liveconf CACHE STRING "liveconf::liveconf or liveconf::static")

find_package(liveconf 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(watch c/watch.c)
target_compile_features(watch PRIVATE c_std_99)
target_link_libraries(watch PRIVATE ${LIVECONF_TARGET})

add_executable(router cpp/router.cpp)
target_compile_features(router PRIVATE cxx_std_17)
target_link_libraries(router PRIVATE ${LIVECONF_TARGET} Threads::Threads)
