# tiny-mpi is the command's parts, with a main and a Team of its own. Unless TINY_MPI is set, it is
# built if MPI is installed.
set(MPI_CXX_SKIP_MPICXX ON) # its C functions are all that we call
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  if(TINY_MPI)
    message(FATAL_ERROR "MPI is missing. On Debian, install libopenmpi-dev and openmpi-bin.")
  endif()
  return()
endif()

tiny_add_part(mpi_main OPTIMIZE -O1 USES tiny::tiny tiny_json MPI::MPI_CXX)
add_executable(tiny_mpi ${objects})
set_target_properties(tiny_mpi PROPERTIES OUTPUT_NAME tiny-mpi)
target_link_libraries(tiny_mpi PRIVATE tiny::tiny MPI::MPI_CXX)
if(TINY_INSTALL) # only on request, so that the packages need no MPI
  install(TARGETS tiny_mpi DESTINATION bin COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
