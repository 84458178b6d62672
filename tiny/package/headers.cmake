# Runs at install time. The public headers are tiny/tiny.h and all that it includes. They keep their
# folders, below include/tiny/, since they name one another by relative paths.
set(waiting tiny/tiny.h)
set(done "")
while(waiting)
  list(POP_FRONT waiting header)
  list(APPEND done ${header})
  cmake_path(GET header PARENT_PATH folder)
  file(INSTALL ${tiny_source}/${header} DESTINATION ${CMAKE_INSTALL_PREFIX}/include/tiny/${folder})

  file(READ ${tiny_source}/${header} text)
  string(REGEX MATCHALL "\n#include \"[^\"]*" includes "${text}")
  list(TRANSFORM includes REPLACE "\n#include \"" "${folder}/")
  foreach(included ${includes})
    cmake_path(NORMAL_PATH included)
    list(APPEND waiting ${included})
  endforeach()
  list(REMOVE_ITEM waiting ${done})
endwhile()
