# It takes only the few objects of the core that it calls, and none of them calls SQLite: that is
# the host's, reached through its table of functions. An undefined symbol would show a mistake.
# GLib cannot be unloaded, so neither can this.
sqlite_extension = shared_library(
  'millrace',
  files('mr-extension.c', 'mr-remote-scan.c', 'mr-remote-value.c', 'mr-remote.c'),
  name_prefix: '',
  link_with: core_library,
  include_directories: core_include,
  dependencies: core_dependencies,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  install: true,
  install_dir: get_option('libdir') / 'sqlite3',
)
