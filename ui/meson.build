designer_option = get_option('designer')
ui_dependencies = [
  dependency('gtk4', version: '>= 4.8', required: designer_option, include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', required: designer_option, include_type: 'system'),
  dependency('gtksourceview-5', version: '>= 5.6', required: designer_option, include_type: 'system'),
  dependency('libsecret-1', required: designer_option, include_type: 'system'),
]

build_designer = true
foreach library : ui_dependencies
  build_designer = build_designer and library.found()
endforeach
if not build_designer
  subdir_done()
endif
ui_dependencies += core

# Each folder adds its files, and its resources under /org/millrace/Designer.
ui_sources = []
subdir('common')
subdir('canvas')
subdir('editors')
subdir('panels')
subdir('warehouse')
subdir('operations')
subdir('workflows')
subdir('review')
subdir('query')
subdir('shell')

ui_include = include_directories('.')
ui_library = static_library(
  'millrace-ui',
  ui_sources,
  include_directories: ui_include,
  dependencies: ui_dependencies,
)
# Linked whole, because nothing but its constructor refers to a resource.
ui = declare_dependency(
  link_whole: ui_library,
  include_directories: ui_include,
  dependencies: ui_dependencies,
)
