# The target `lab` writes lab.html. `./run lab` and the preset "lab" set the build up.
add_executable(tiny_lab ${objects})
set_target_properties(tiny_lab PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(tiny_lab PRIVATE tiny::tiny)
target_link_options(
  tiny_lab PRIVATE --no-entry -sMODULARIZE -sEXPORT_NAME=instantiateTiny -sENVIRONMENT=worker,node
  -sEXPORTED_FUNCTIONS=_tiny_command,_tiny_begin,_tiny_step,_tiny_record,_tiny_save
  -sEXPORTED_RUNTIME_METHODS=ccall,FS,ENV)

include(../explain/page/join.cmake)
set(shared look.css curves.css dom.js charts.js curves.js)
set(own lab.css text.css recording.css mistakes.css remote.js messages.js inputs.js sources.js settings.js link.js models.js state.js
        samples.js pad.js answer.js asking.js export.js
        text.js writer.js drafts.js attention.js writing.js
        devices.js microphone.js camera.js live.js archive.js takes.js recorder.js sound_source.js
        camera_source.js cards.js editor.js training.js opening.js
        wrong_sum.js harm.js damage.js follow.js sharing.js lab.js)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/tiny/explain/page/)
list(TRANSFORM own PREPEND page/)
tiny_join_page(page/lab.html ${shared} ${own})
file(CONFIGURE OUTPUT shell.html CONTENT "@html@" @ONLY)

file(GLOB manual ${PROJECT_SOURCE_DIR}/docs/*.md)
set(page ${PROJECT_BINARY_DIR}/lab.html)
add_custom_command(
  OUTPUT ${page}
  COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/pack.js shell.html $<TARGET_FILE:tiny_lab> ${page}
  DEPENDS tiny_lab ${CMAKE_CURRENT_BINARY_DIR}/shell.html pack.js page/core.js page/worker.js
          sentences.js ${manual} ${PROJECT_SOURCE_DIR}/examples/small_gpt.json)
add_custom_target(lab DEPENDS ${page})
