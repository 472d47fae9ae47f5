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
