project(
  'millrace',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=release', 'b_ndebug=false'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')

config = configuration_data()
config.set_quoted('MR_VERSION', meson.project_version())
config.set_quoted('MR_LOCALEDIR', get_option('prefix') / get_option('localedir'))

# Driver -> its client library, for those that are built.
driver_libraries = {}
foreach driver, package : {
  'postgresql': 'libpq',
  'mariadb': 'libmariadb',
  'odbc': 'odbc',
  'rabbitmq': 'librabbitmq',
  'kafka': 'rdkafka',
}
  library = dependency(package, required: get_option(driver), include_type: 'system')
  config.set('MR_WITH_' + driver.to_upper(), library.found())
  if library.found()
    driver_libraries += {driver: library}
  endif
endforeach

gmime = dependency('gmime-3.0', required: get_option('mail'), include_type: 'system')
config.set('MR_WITH_MAIL', gmime.found())

config.set('MR_WITH_TRINO', get_option('trino').allowed())

configure_file(output: 'mr-config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="millrace"',
  '-DG_LOG_DOMAIN="millrace"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  # Callbacks take arguments that they do not need, and tables leave fields at zero.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wformat-security',
  language: 'c',
)

root_include = include_directories('.')

subdir('data')
subdir('core')
subdir('ui')
subdir('app')
subdir('po')
if get_option('tests')
  subdir('tests')
endif
