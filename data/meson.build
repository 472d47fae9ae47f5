data_sources = []

# The built-in modules. Core calls mr_modules_get_resource(), which keeps them linked in.
data_sources += gnome.compile_resources(
  'mr-modules',
  'modules.gresource.xml',
  source_dir: 'modules',
  c_name: 'mr_modules',
)

data_sources += gnome.compile_resources(
  'mr-examples',
  'examples.gresource.xml',
  source_dir: 'examples',
  c_name: 'mr_examples',
)

install_data('millrace-agent@.service', install_dir: get_option('prefix') / 'lib/systemd/system')

data = meson.current_source_dir()
shared = get_option('datadir')
i18n = import('i18n')

install_data('millrace.bash', rename: 'millrace', install_dir: shared / 'bash-completion/completions')
install_data('millrace.xsd', install_dir: shared / 'millrace')
install_subdir('examples', install_dir: shared / 'doc/millrace')
install_subdir('../docs', install_dir: shared / 'doc/millrace')
install_data('../README.md', install_dir: shared / 'doc/millrace')
install_data('modules/README.md', install_dir: shared / 'doc/millrace/data/modules')
