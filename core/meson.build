zip = dependency('libzip', include_type: 'system')
core_dependencies = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.40', include_type: 'system'),
  dependency('libxml-2.0', include_type: 'system'),
  dependency('lua5.4', include_type: 'system'),
  dependency('yajl', include_type: 'system'),
  zip,
  dependency('zlib', include_type: 'system'),
  cc.find_library('pg_query', has_headers: 'pg_query.h'),
  cc.find_library('m'),
]

core_sources = []
# These alone see libsoup, and only its headers.
soup = dependency('libsoup-3.0', version: '>= 3.2', include_type: 'system')
soup_sources = []

# Each of these is loaded when first needed, through a header mr-libNAME.h that is written here.
# Linked, they and their own libraries would triple the start-up time of every command and worker.
absent = dependency('', required: false)
foreach wrapped : [
  [driver_libraries.get('postgresql', absent), ['pq'], ['libpq-fe.h']],
  [driver_libraries.get('mariadb', absent), ['mariadb'], ['mysql.h', 'mariadb_rpl.h']],
  [driver_libraries.get('odbc', absent), ['odbc', 'odbcinst'], ['sql.h', 'sqlext.h', 'odbcinst.h']],
  [driver_libraries.get('rabbitmq', absent), ['rabbitmq'], ['amqp_tcp_socket.h', 'amqp_ssl_socket.h']],
  [driver_libraries.get('kafka', absent), ['rdkafka'], ['librdkafka/rdkafka.h']],
  [zip, ['zip'], ['zip.h']],
  [soup, ['soup-3.0'], ['libsoup/soup.h']],
  [gmime, ['gmime-3.0'], ['gmime/gmime.h']],
]
  if not wrapped[0].found()
    continue
  endif
  libraries = []
  foreach name : wrapped[1]
    libraries += wrapped[0].get_variable('libdir') / 'lib' + name + '.so'
  endforeach
  configure_file(
    output: 'mr-lib' + wrapped[1][0].split('-')[0] + '.h',
    command: [files('base/wrap-library'), libraries, '--', wrapped[2]],
    capture: true,
  )
endforeach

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
