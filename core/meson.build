core_dependencies = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.40', include_type: 'system'),
  dependency('libxml-2.0', include_type: 'system'),
  dependency('lua5.4', include_type: 'system'),
  dependency('yajl', include_type: 'system'),
  dependency('libzip', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('pg_query', has_headers: 'pg_query.h'),
  cc.find_library('m'),
]

core_sources = []
# These alone see libsoup, and only its headers: mr-soup.c loads the library when it is needed.
soup = dependency('libsoup-3.0', version: '>= 3.2', include_type: 'system')
soup_sources = files('drivers/mr-soup.c')
subdir('base')
subdir('sql')
subdir('model')
subdir('edit')
subdir('store')
subdir('km')
subdir('drivers')
subdir('plan')
subdir('run')
subdir('run/alerts')
subdir('run/http')

core_include = [root_include, include_directories('.')]
soup_library = static_library(
  'millrace-soup',
  soup_sources,
  include_directories: core_include,
  dependencies: [core_dependencies, soup.partial_dependency(compile_args: true, includes: true)],
)
mail_libraries = []
if gmime.found()
  mail_libraries += static_library(
    'millrace-mail',
    mail_sources,
    include_directories: core_include,
    dependencies: [core_dependencies, gmime.partial_dependency(compile_args: true, includes: true)],
  )
endif
core_library = static_library(
  'millrace-core',
  core_sources,
  data_sources,
  link_whole: [soup_library, mail_libraries],
  include_directories: core_include,
  dependencies: core_dependencies,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: core_include,
  dependencies: core_dependencies,
)
