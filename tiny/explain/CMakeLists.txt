include(page/join.cmake)

# Makes the string <name>_html from page/<name>.html, and the listed styles and scripts.
function(tiny_embed_page name)
  list(TRANSFORM ARGN PREPEND page/ OUTPUT_VARIABLE parts)
  tiny_join_page(page/${name}.html ${parts})
  configure_file(embedded.cpp.in ${name}_html.cpp @ONLY)
  target_sources(tiny_networks PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_html.cpp)
endfunction()

tiny_embed_page(explore look.css explore.css pictures.css layers.css story.css attention.css
                phone.css dom.js charts.js data.js names.js aim.js working.js
                story.js pictures.js lists.js plots.js attention.js network.js tables.js
                work_tables.js spread.js inspector.js address.js player.js explorer.js guide.js
                mask.js explore.js)

tiny_embed_page(report look.css curves.css report.css dom.js charts.js curves.js report.js)
