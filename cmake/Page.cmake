# Bundles the page in web/ and makes `page_source`, a C++ file that holds the result.
find_program(NPM npm REQUIRED)

set(page ${PROJECT_SOURCE_DIR}/web)
set(stage ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_source ${stage}/embedded_files.cc)

# These copies change only with their content, so a checkout or a rebase installs nothing.
foreach(file IN ITEMS .npmrc package.json package-lock.json)
  configure_file(${page}/${file} ${stage}/${file} COPYONLY)
endforeach()

add_custom_command(
  OUTPUT ${stage}/installed
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${stage}/package-lock.json
  WORKING_DIRECTORY ${stage}
  COMMENT "Installing the page's packages"
  VERBATIM)

file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page}/src/* ${page}/static/*)
add_custom_command(
  OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${stage}/node_modules
          node ${page}/bundle.cjs ${page_source}
  DEPENDS ${stage}/installed ${page_files} ${page}/bundle.cjs ${page}/tsconfig.json
  COMMENT "Bundling the page"
  VERBATIM)
