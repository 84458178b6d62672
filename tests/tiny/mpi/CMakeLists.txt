if(TARGET tiny_mpi)
  add_test(NAME mpi COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/mpi_test.py)
  set_tests_properties(mpi PROPERTIES PROCESSORS 2 ENVIRONMENT
    "TINY=$<TARGET_FILE:tiny_command>;TINY_MPI=$<TARGET_FILE:tiny_mpi>;MPIRUN=${MPIEXEC_EXECUTABLE}")
endif()
