# Checks which version requests the package accepts. INSTALLED is its version.
cmake_minimum_required(VERSION 3.19)
project(versions NONE)

function(expect wanted)
  unset(liveconf_DIR CACHE)
  find_package(liveconf ${ARGN} QUIET NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  if(NOT liveconf_FOUND EQUAL wanted)
    message(SEND_ERROR "find_package(liveconf ${ARGN}) gave ${liveconf_FOUND}")
  endif()
endfunction()

expect(1)
expect(1 ${INSTALLED} EXACT)
expect(0 ${INSTALLED}.1)
expect(0 0.0.1)
expect(1 0.0.1...${INSTALLED})
expect(0 0.0.1...<${INSTALLED})
expect(0 998...999)
